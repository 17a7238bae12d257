package dev.baton.orchestrator.http;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import dev.baton.agent.RoleChecks;
import dev.baton.policies.value.Durations;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** What each path answers. */
final class Routes {
  /** HAProxy checks with OPTIONS unless told otherwise. */
  private static final Set<String> READS = Set.of("GET", "HEAD", "OPTIONS");

  /** A slow ZooKeeper must not tie up the threads that the role checks need. */
  private static final int MOST_SLOW_CALLS = 16;

  private interface Call {
    Reply answer() throws InterruptedException;
  }

  private final RoleChecks checks;
  private final Metrics metrics;
  private final Token token;
  private final Api api;
  private final Semaphore scrapes = new Semaphore(MOST_SLOW_CALLS);
  private final Semaphore apiCalls = new Semaphore(MOST_SLOW_CALLS);

  Routes(RoleChecks checks, Metrics metrics, Token token, Api api) {
    this.checks = checks;
    this.metrics = metrics;
    this.token = token;
    this.api = api;
  }

  Reply answer(HttpExchange request) throws InterruptedException {
    String path = String.valueOf(request.getRequestURI().getPath());
    if (path.startsWith(Api.ROOT)) {
      return api(path.substring(Api.ROOT.length()), request);
    }
    if (!READS.contains(request.getRequestMethod())) {
      return Reply.text(405, "use GET").with("Allow", "GET, HEAD, OPTIONS");
    }
    return switch (path) {
      case "/primary" -> of(checks.primary());
      case "/replica" -> replica(request.getRequestURI().getQuery());
      case "/health" -> of(checks.health());
      case "/metrics" ->
          within(
              scrapes, () -> new Reply(200, "text/plain; version=0.0.4", metrics.text(), Map.of()));
      // Without the token the same page asks for it.
      case "/" ->
          file("index.html", hasToken(request) ? 200 : 401).with("WWW-Authenticate", "Bearer");
      default -> file(path.replaceFirst("^/", ""), 200);
    };
  }

  private static Reply file(String name, int status) {
    return Objects.requireNonNullElseGet(
        Dashboard.file(name, status),
        () -> Reply.text(404, "no such path; the checks are /primary, /replica and /health"));
  }

  private Reply api(String name, HttpExchange request) throws InterruptedException {
    if (isCrossSite(request.getRequestHeaders())) {
      return Reply.error(403, "another site's page may not use this API");
    }
    if (!hasToken(request)) {
      return Reply.error(401, "the token is missing or wrong; send 'Authorization: Bearer TOKEN'")
          .with("WWW-Authenticate", "Bearer");
    }
    return within(apiCalls, () -> api.answer(name, request));
  }

  private boolean hasToken(HttpExchange request) {
    return token.isIn(request.getRequestHeaders().getFirst("Authorization"));
  }

  /** A browser's own word comes first, since a proxy may have changed {@code Host}. */
  private static boolean isCrossSite(Headers headers) {
    String site = headers.getFirst("Sec-Fetch-Site");
    if (site != null) {
      return !site.equals("same-origin") && !site.equals("none");
    }
    String origin = headers.getFirst("Origin");
    return origin != null
        && !origin.replaceFirst("^https?://", "").equalsIgnoreCase(headers.getFirst("Host"));
  }

  private static Reply within(Semaphore room, Call call) throws InterruptedException {
    if (!room.tryAcquire()) {
      return Reply.error(429, "too many requests at once; try again");
    }
    try {
      return call.answer();
    } finally {
      room.release();
    }
  }

  /** A misspelt limit must not pass for none. */
  private Reply replica(@Nullable String query) throws InterruptedException {
    if (query == null || query.isEmpty()) {
      return of(checks.replica(null));
    }
    if (!query.startsWith("lag=")) {
      return Reply.text(400, "the only parameter is lag, as in /replica?lag=2s");
    }
    try {
      return of(checks.replica(Durations.parseMillis(query.substring("lag=".length()))));
    } catch (IllegalArgumentException wrong) {
      return Reply.text(400, "lag: " + wrong.getMessage());
    }
  }

  private static Reply of(RoleChecks.Verdict verdict) {
    return Reply.text(verdict.passed() ? 200 : 503, verdict.text());
  }
}
