package dev.baton.agent.config;

import java.nio.file.Path;
import java.util.regex.Matcher;
import org.jspecify.annotations.Nullable;

/**
 * The {@code http} section of a host's file. It names files without reading them, since only the
 * daemon needs the right to.
 *
 * @param tokenFile null for the one that the daemon makes in its state directory
 */
public record HttpConfig(String host, int port, @Nullable Path tokenFile, @Nullable Tls tls) {
  /** PEM files. */
  public record Tls(Path certificate, Path key) {}

  static HttpConfig read(YamlFile file) {
    Matcher listen =
        file.optional("http.listen", HttpConfig::listen).orElseGet(() -> listen("127.0.0.1:7306"));
    Path certificate = file.optional("http.tls_cert", file::resolve).orElse(null);
    Path key = file.optional("http.tls_key", file::resolve).orElse(null);
    if ((certificate == null) != (key == null)) {
      throw file.wrong("give both http.tls_cert and http.tls_key, or neither");
    }
    return new HttpConfig(
        listen.group(1),
        Integer.parseInt(listen.group(2)),
        file.optional("http.token_file", file::resolve).orElse(null),
        certificate == null || key == null ? null : new Tls(certificate, key));
  }

  private static Matcher listen(String text) {
    Matcher match = HostConfig.ADDRESS.matcher(text.strip());
    if (!match.matches() || match.group(2) == null) {
      throw new IllegalArgumentException(
          "'"
              + text
              + "' is not ADDRESS:PORT; write 127.0.0.1:7306, or 0.0.0.0:7306 for every address");
    }
    HostConfig.number(match.group(2), 1, 65_535);
    return match;
  }

  public String address() {
    return host + ":" + port;
  }

  public String url() {
    return (tls == null ? "http://" : "https://") + address();
  }
}
