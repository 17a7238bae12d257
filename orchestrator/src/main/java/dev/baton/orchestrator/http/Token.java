package dev.baton.orchestrator.http;

import dev.baton.agent.Failure;
import dev.baton.agent.config.HostConfig;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The secret of the API. Its file is read for each request, so a new one counts at once. */
public final class Token {
  private static final Logger LOG = LoggerFactory.getLogger(Token.class);
  private static final String SCHEME = "Bearer ";
  private static final int MOST_BYTES = 1_024;

  private final Path file;
  private final boolean own;

  public Token(HostConfig config) {
    Path given = config.http().tokenFile();
    this.own = given == null;
    this.file = given == null ? config.stateDir().resolve("http.token") : given;
  }

  /** Makes the daemon's own token if there is none, and says what is wrong with a given one. */
  void prepare() {
    try {
      if (own && !Files.exists(file)) {
        byte[] random = new byte[24];
        new SecureRandom().nextBytes(random);
        // A temporary file is private from its first moment.
        Path draft = Files.createTempFile(file.getParent(), "http", ".new");
        Files.writeString(draft, HexFormat.of().formatHex(random) + "\n");
        Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
      }
      read();
      LOG.info("the token of the dashboard and the API is in {}", file);
    } catch (IOException unwritable) {
      LOG.warn("cannot write {}: {}", file, Failure.rootCause(unwritable));
    } catch (Failure unusable) {
      LOG.warn("{}", unusable.getMessage());
    }
  }

  public String read() {
    try (InputStream in = Files.newInputStream(file)) {
      String text = new String(in.readNBytes(MOST_BYTES), StandardCharsets.UTF_8);
      String token = text.replace("\uFEFF", "").lines().findFirst().orElse("").strip();
      if (token.matches("[!-~]{16,256}")) {
        return token;
      }
      throw Failure.failed(
          "the API is closed until the first line of "
              + file
              + " has 16 to 256 ASCII characters and no space");
    } catch (IOException unreadable) {
      throw Failure.failed(
          "the API is closed until its token can be read (" + Failure.rootCause(unreadable) + ")");
    }
  }

  boolean isIn(@Nullable String authorization) {
    return authorization != null
        && authorization.regionMatches(true, 0, SCHEME, 0, SCHEME.length())
        && MessageDigest.isEqual(
            authorization.substring(SCHEME.length()).strip().getBytes(StandardCharsets.UTF_8),
            read().getBytes(StandardCharsets.UTF_8));
  }
}
