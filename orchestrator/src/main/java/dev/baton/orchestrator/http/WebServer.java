package dev.baton.orchestrator.http;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.baton.agent.Agent;
import dev.baton.agent.Failure;
import dev.baton.agent.RoleChecks;
import dev.baton.agent.Threads;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.config.HttpConfig;
import dev.baton.agent.store.ClusterStore;
import dev.baton.agent.store.Mirror;
import dev.baton.agent.store.Zoo;
import io.github.resilience4j.retry.Retry;
import io.github.resilience4j.retry.RetryConfig;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLContext;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The daemon's HTTP port. Nothing that goes wrong here keeps the daemon from failing over. */
public final class WebServer {
  private static final Logger LOG = LoggerFactory.getLogger(WebServer.class);
  private static final int MOST_THREADS = 64;
  private static final int BACKLOG = 256;

  /** A client that dawdles holds a thread, and each connection holds memory. */
  private static final Map<String, String> LIMITS =
      Map.of(
          "sun.net.httpserver.nodelay", "true",
          "sun.net.httpserver.maxReqTime", "5",
          "sun.net.httpserver.drainAmount", "16777216",
          "sun.net.httpserver.maxReqHeaderSize", "32768",
          "jdk.httpserver.maxConnections", "256");

  private final HttpConfig config;
  private final Routes routes;

  private WebServer(HttpConfig config, Routes routes) {
    this.config = config;
    this.routes = routes;
  }

  /** Serves until the process ends. While the port is taken, it keeps trying. */
  public static void start(HostConfig config, Zoo zoo, Mirror mirror, Agent agent) {
    LIMITS.forEach(System.getProperties()::putIfAbsent);
    Token token = new Token(config);
    token.prepare();
    LagLog lag = new LagLog(mirror, new ClusterStore(zoo));
    Threads.repeat("lag-log", lag::round);
    Routes routes =
        new Routes(
            new RoleChecks(config, zoo, mirror, agent),
            new Metrics(config, zoo),
            token,
            new Api(config, new ClusterStore(zoo), lag));
    Threads.named("http-start").newThread(new WebServer(config.http(), routes)::listen).start();
  }

  private void listen() {
    Retry binding =
        Retry.of(
            "http",
            RetryConfig.custom()
                .maxAttempts(Integer.MAX_VALUE)
                .waitDuration(Duration.ofSeconds(2))
                .build());
    binding
        .getEventPublisher()
        .onRetry(
            event -> {
              Throwable error = event.getLastThrowable();
              if (event.getNumberOfRetryAttempts() == 1 && error != null) {
                LOG.warn("working without HTTP until this is mended: {}", error.getMessage());
              }
            });
    try {
      HttpServer server = binding.executeCallable(this::bind);
      server.createContext("/", this::handle);
      server.setExecutor(
          new ThreadPoolExecutor(
              1,
              MOST_THREADS,
              30,
              TimeUnit.SECONDS,
              new SynchronousQueue<>(),
              Threads.named("http")));
      server.start();
      LOG.info("listening at {}", config.url());
    } catch (Exception error) {
      LOG.error("HTTP has failed", error);
    }
  }

  /**
   * A server whose bind fails leaves its socket and its timers behind, so a plain socket goes
   * first.
   */
  private HttpServer bind() throws IOException {
    HttpConfig.Tls tls = config.tls();
    SSLContext identity = tls == null ? null : Certificates.load(tls);
    InetSocketAddress address = new InetSocketAddress(config.host(), config.port());
    try (ServerSocket trial = new ServerSocket()) {
      trial.bind(address);
    } catch (IOException taken) {
      throw Failure.usage(
          "cannot listen at "
              + config.address()
              + " ("
              + Failure.rootCause(taken)
              + "); free it or change http.listen");
    }
    if (identity == null) {
      return HttpServer.create(address, BACKLOG);
    }
    HttpsServer server = HttpsServer.create(address, BACKLOG);
    server.setHttpsConfigurator(new HttpsConfigurator(identity));
    return server;
  }

  private void handle(HttpExchange exchange) throws IOException {
    try (exchange) {
      Reply reply = answer(exchange);
      Headers headers = exchange.getResponseHeaders();
      headers.set("Content-Type", reply.type() + "; charset=utf-8");
      headers.set("Cache-Control", "no-store");
      headers.set("X-Content-Type-Options", "nosniff");
      reply.headers().forEach(headers::set);
      if (exchange.getRequestMethod().equals("HEAD")) {
        exchange.sendResponseHeaders(reply.status(), -1);
      } else {
        byte[] body = reply.bytes();
        exchange.sendResponseHeaders(reply.status(), body.length);
        exchange.getResponseBody().write(body);
      }
    }
  }

  private Reply answer(HttpExchange exchange) {
    try {
      return routes.answer(exchange);
    } catch (InterruptedException stopped) {
      Thread.currentThread().interrupt();
      return Reply.error(503, "the daemon is stopping");
    } catch (Rejection rejection) {
      return rejection.reply();
    } catch (Failure failure) {
      int status =
          switch (failure.status()) {
            case Failure.USAGE -> 400;
            case Failure.REFUSED -> 409;
            default -> 503;
          };
      return Reply.error(status, String.valueOf(failure.getMessage()));
    } catch (RuntimeException bug) {
      LOG.error("an HTTP request failed", bug);
      return Reply.error(500, "internal error; see the daemon's log");
    }
  }
}
