package dev.baton.agent.mysql;

import dev.baton.agent.config.Security;
import dev.baton.policies.observed.Channel;
import dev.baton.policies.observed.Snapshot;
import java.io.IOException;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManager;
import org.jspecify.annotations.Nullable;

/** TLS to a server, for Baton's own connections and for the replicas' channels. */
public final class Tls {
  /** Java's own, with ChaCha20 first: without the second compiler tier AES is 4 times slower. */
  static final List<String> CIPHERS = ciphers();

  private Tls() {}

  private static List<String> ciphers() {
    try {
      // The default context would read every certificate that Java trusts.
      SSLContext blank = SSLContext.getInstance("TLS");
      blank.init(new KeyManager[0], new TrustManager[0], null);
      return Stream.of(blank.getDefaultSSLParameters().getCipherSuites())
          .sorted(Comparator.comparing(cipher -> !cipher.contains("CHACHA20")))
          .toList();
    } catch (GeneralSecurityException impossible) {
      throw new IllegalStateException(impossible);
    }
  }

  /** The driver's own verification reads only Java key stores, and anew for each connection. */
  static Socket handshake(Socket raw, String host, int port, Security.Trust trust)
      throws IOException {
    SSLSocket socket =
        (SSLSocket) trust.context().getSocketFactory().createSocket(raw, host, port, true);
    socket.setEnabledCipherSuites(CIPHERS.toArray(String[]::new));
    if (trust.verify() == Security.Verify.IDENTITY) {
      SSLParameters parameters = socket.getSSLParameters();
      parameters.setEndpointIdentificationAlgorithm("HTTPS");
      socket.setSSLParameters(parameters);
    }
    socket.startHandshake();
    return socket;
  }

  /** With nobody to trust, a channel keeps the options that it has. */
  static Map<String, Object> channelOptions(Security.@Nullable Trust trust) {
    return trust == null
        ? Map.of()
        : Map.of(
            "SOURCE_SSL",
            1,
            "SOURCE_SSL_CA",
            trust.ca().toString(),
            "SOURCE_SSL_VERIFY_SERVER_CERT",
            trust.verify() == Security.Verify.IDENTITY ? 1 : 0);
  }

  /** Null unless the server is receiving with less protection than the host's file asks for. */
  public static @Nullable String problem(
      @Nullable Snapshot server, Security.@Nullable Trust trust) {
    Channel channel = server == null ? null : server.channel();
    return channel == null
            || channel.receiver() == Channel.Receiver.STOPPED
            || protects(channel, trust)
        ? null
        : "its channel does not verify its source by mysql.tls_ca; run 'baton rotate'";
  }

  /** Whether the channel verifies its source as the host's file asks. */
  public static boolean protects(Channel channel, Security.@Nullable Trust trust) {
    return channelOptions(trust).entrySet().stream()
        .allMatch(o -> channel.tls().getOrDefault(o.getKey(), "0").equals(o.getValue().toString()));
  }
}
