package dev.baton.agent.config;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.baton.agent.Failure;
import dev.baton.policies.value.Spelling;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.util.List;
import java.util.Optional;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/**
 * The part of a host's file that says whom to trust, and which secrets come next.
 *
 * @param zookeeperIdentity a client certificate with its key
 */
public record Security(
    @Nullable Trust mysql,
    @Nullable Path zookeeperCa,
    @Nullable Path zookeeperIdentity,
    @Nullable Secret nextPassword,
    @Nullable Secret nextZookeeperSecret) {
  private static final long LARGEST_BYTES = 1 << 20;

  static final List<String> KEYS =
      List.of(
          "mysql.tls_ca",
          "mysql.tls_verify",
          "mysql.next_password",
          "mysql.next_password_file",
          "zookeeper.tls_ca",
          "zookeeper.tls_identity",
          "zookeeper.next_secret",
          "zookeeper.next_secret_file");

  /** {@code IDENTITY} also checks that the certificate names the host. */
  public enum Verify {
    IDENTITY,
    CA
  }

  /** The authorities that vouch for MySQL's servers. */
  public record Trust(Path ca, Verify verify, SSLContext context) {}

  static Security read(YamlFile file) {
    Optional<Verify> verify =
        file.optional("mysql.tls_verify", text -> Spelling.parse(Verify.class, text));
    Optional<Trust> mysql =
        file.optional(
            "mysql.tls_ca",
            name -> {
              Path ca = file.resolve(name).normalize();
              return new Trust(ca, verify.orElse(Verify.IDENTITY), trusting(ca));
            });
    Optional<Path> zookeeperCa =
        file.optional(
            "zookeeper.tls_ca",
            name -> {
              trusting(file.resolve(name));
              return file.resolve(name);
            });
    Optional<Path> identity =
        file.optional("zookeeper.tls_identity", name -> identity(file.resolve(name)));
    if (verify.isPresent() && mysql.isEmpty()) {
      throw file.wrong("mysql.tls_verify needs mysql.tls_ca, the authority to verify against");
    }
    if (identity.isPresent() && zookeeperCa.isEmpty()) {
      throw file.wrong("zookeeper.tls_identity needs zookeeper.tls_ca, which turns TLS on");
    }
    return new Security(
        mysql.orElse(null),
        zookeeperCa.orElse(null),
        identity.orElse(null),
        optionalSecret(file, "mysql.next_password").orElse(null),
        optionalSecret(file, "zookeeper.next_secret").orElse(null));
  }

  /** One that is given under its key, or in the file that the key with {@code _file} names. */
  static Optional<Secret> optionalSecret(YamlFile file, String key) {
    return file.optional(key, Secret::new).isPresent()
            || file.optional(key + "_file", String::strip).isPresent()
        ? Optional.of(HostConfig.secret(file, key))
        : Optional.empty();
  }

  private static SSLContext trusting(Path ca) {
    String pem = pem(ca, "CERTIFICATE-----", "a PEM certificate");
    try (InputStream in = new ByteArrayInputStream(pem.getBytes(ISO_8859_1))) {
      KeyStore authorities = KeyStore.getInstance("JKS");
      authorities.load(null, null);
      for (Certificate one : CertificateFactory.getInstance("X.509").generateCertificates(in)) {
        authorities.setCertificateEntry("ca" + authorities.size(), one);
      }
      TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
      trust.init(authorities);
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(null, trust.getTrustManagers(), null);
      return context;
    } catch (IOException | GeneralSecurityException damaged) {
      throw new IllegalArgumentException(
          ca + " must hold PEM certificates only (" + Failure.rootCause(damaged) + ")", damaged);
    }
  }

  private static Path identity(Path path) {
    pem(path, "CERTIFICATE-----", "a PEM certificate");
    pem(path, "PRIVATE KEY-----", "its key, in PKCS#8 form with no passphrase");
    return path;
  }

  /** The file's text from its first block on, if it has a block of this kind. */
  private static String pem(Path path, String kind, String wanted) {
    try {
      String text = Files.size(path) > LARGEST_BYTES ? "" : Files.readString(path, ISO_8859_1);
      if (!text.contains("-----BEGIN " + kind)) {
        throw new IllegalArgumentException(path + " does not hold " + wanted);
      }
      return text.substring(text.indexOf("-----BEGIN "));
    } catch (IOException unreadable) {
      throw new IllegalArgumentException(
          "cannot read " + path + ": " + Failure.rootCause(unreadable), unreadable);
    }
  }
}
