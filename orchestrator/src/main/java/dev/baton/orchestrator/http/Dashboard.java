package dev.baton.orchestrator.http;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The dashboard's files. They hold nothing of the cluster; the page asks the API for that. */
final class Dashboard {
  private static final Map<String, String> TYPES =
      Map.of(
          "index.html", "text/html",
          "dashboard.css", "text/css",
          "dashboard.js", "text/javascript",
          "views.js", "text/javascript",
          "icon.svg", "image/svg+xml");

  /** Nothing from elsewhere, no script in the page's text, and no frame around it. */
  private static final String POLICY =
      "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
          + " require-trusted-types-for 'script'";

  private Dashboard() {}

  /** Null if there is no such file. */
  static @Nullable Reply file(String name, int status) {
    String type = TYPES.get(name);
    if (type == null) {
      return null;
    }
    try (InputStream in =
        Objects.requireNonNull(Dashboard.class.getResourceAsStream("/dashboard/" + name))) {
      String text = new String(in.readAllBytes(), StandardCharsets.UTF_8);
      return new Reply(status, type, text, Map.of("Content-Security-Policy", POLICY));
    } catch (IOException damaged) {
      throw new UncheckedIOException(damaged);
    }
  }
}
