package dev.baton.it;

import static dev.baton.it.Outcomes.REFUSED;
import static dev.baton.it.Outcomes.assertEnded;
import static dev.baton.it.Patience.eventually;
import static dev.baton.it.Patience.throughout;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Sandbox;
import dev.baton.orchestrator.sandbox.Session;
import dev.baton.orchestrator.sandbox.Site;
import dev.baton.orchestrator.sandbox.Unchecked;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;

/** HAProxy, hooks, the webhook and Connector/J's URL, on one cluster. */
class RoutingIT {
  /** Notes its run, and then does once whatever a test has left for it. */
  private static final String HOOK =
      """
      cd ..
      echo "$BATON_HOOK $BATON_OPERATION_ID $BATON_CAUSE $BATON_OLD_PRIMARY $BATON_NEW_PRIMARY:$BATON_NEW_PORT" >>hooks
      if mv "$BATON_HOOK.next" "$BATON_HOOK.now"; then . "./$BATON_HOOK.now"; fi
      """;

  private static final List<JsonNode> alerts = new CopyOnWriteArrayList<>();
  private static final AtomicInteger refusals = new AtomicInteger();
  private static HttpServer webhook;

  /** As shipped; with checks too rare to matter; and unknown to Baton. */
  private static Proxy shipped;

  private static Proxy pushedOnly;
  private static Proxy checkedOnly;

  @RegisterExtension static final Cluster cluster = Cluster.of(3, RoutingIT::configure);

  private Host primary;
  private Host next;

  private static void configure(Sandbox sandbox) {
    stopOutsiders();
    List<Host> hosts = sandbox.hosts();
    String lo = Site.LOOPBACK;
    shipped = new Proxy(hosts, lo, lo + ":" + Site.freePort(), UnaryOperator.identity());
    checkedOnly = new Proxy(hosts, lo, lo + ":" + Site.freePort(), UnaryOperator.identity());
    String socket = sandbox.directory().resolve("haproxy.sock").toString();
    pushedOnly = new Proxy(hosts, lo, socket, text -> text.replace("inter 1s", "inter 1h"));
    webhook = Unchecked.get(() -> HttpServer.create(new InetSocketAddress(lo, 0), 0));
    webhook.createContext(
        "/token",
        exchange -> {
          String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
          boolean refuses = refusals.getAndDecrement() > 0;
          if (!refuses) {
            alerts.add(Status.JSON.readTree(body));
          }
          exchange.sendResponseHeaders(refuses ? 500 : 204, -1);
          exchange.close();
        });
    webhook.start();
    for (Host host : hosts) {
      host.configure("haproxy.runtime_api", shipped.api() + ", " + pushedOnly.api());
      host.configure(
          "alerts.webhook", "http://%s:%d/token".formatted(lo, webhook.getAddress().getPort()));
      host.configure("hooks.timeout", "2s");
      for (String hook : List.of("before_promotion", "fence", "after_promotion", "after_abort")) {
        host.configure("hooks." + hook, HOOK);
      }
    }
  }

  @AfterAll
  static void stopOutsiders() {
    if (webhook != null) {
      List.of(shipped, pushedOnly, checkedOnly).forEach(Proxy::close);
      webhook.stop(0);
    }
  }

  @BeforeEach
  void begin() {
    primary = cluster.primary();
    next = cluster.except(primary).get(0);
    write("hooks", "");
    alerts.clear();
  }

  @Test
  void aSwitchoverMovesTrafficClosesOldSessionsAndTellsEveryone() throws SQLException {
    awaitWritesAt(primary, shipped, pushedOnly);
    assertThat(serverByUrl()).isEqualTo(id(primary));
    refusals.set(1);
    try (Session old = connect(pushedOnly.writes())) {
      long id = cluster.json("switchover", "--to", next.name(), "--yes").required("id").asLong();

      assertThat(server(pushedOnly.writes())).isEqualTo(id(next));
      assertThatThrownBy(() -> old.rows("DO 1")).isInstanceOf(Session.Refusal.class);
      assertThat(serverByUrl()).isEqualTo(id(next));
      String data = " %d operator %s %s:%d".formatted(id, primary, next, next.site().port());
      assertThat(hooks()).containsExactly("before_promotion" + data, "after_promotion" + data);
      assertThat(cluster.run("history", "" + id))
          .containsSubsequence(
              "before_promotion is done", "pausing", "HAProxy is done", "after_promotion is done");
      JsonNode alert = awaitAlert("switchover", "took over from " + primary);
      assertThat(alert.required("operation_id").asLong()).isEqualTo(id);
      assertThat(alert.required("primary").asString()).isEqualTo(next.name());
    }
    awaitWritesAt(next, shipped, checkedOnly);
    eventually(() -> assertThat(server(shipped.reads())).isNotEqualTo(id(next)));
  }

  @Test
  void aHookThatHangsVetoesASwitchoverAndIsKilled() {
    write("before_promotion.next", "sleep 60 & echo $! >sleeper; wait");

    assertEnded(
        cluster.baton("switchover", "--yes"), REFUSED, "before_promotion failed: killed after 2 s");

    assertThat(cluster.primary()).isEqualTo(primary);
    eventually(() -> assertThat(hookNames()).containsExactly("before_promotion", "after_abort"));
    eventually(() -> assertThat(isRunning("sleeper")).isFalse());
  }

  @Test
  void aLeaderThatIsStoppedKillsItsHook() {
    write(
        "after_promotion.next",
        "sleep 60 & echo $! >orphan; echo $PPID >stopped; kill $PPID; wait");

    cluster.run("switchover", "--to", next.name(), "--yes");

    eventually(() -> assertThat(isRunning("stopped")).isFalse());
    assertThat(isRunning("orphan")).isFalse();
    assertThat(hookNames())
        .containsExactly("before_promotion", "after_promotion", "after_promotion");
  }

  @Test
  void aDeadProxyIsNamedAndCatchesUpWhenItReturns() {
    pushedOnly.close();
    assertThat(cluster.run("switchover", "--to", next.name(), "--yes"))
        .contains("took over", "the push to HAProxy failed", pushedOnly.api());
    assertThat(server(shipped.writes())).isEqualTo(id(next));
    pushedOnly.start();
    awaitWritesAt(next, pushedOnly);
  }

  /** The leader is a hook's parent. */
  @Test
  void theNextLeaderFinishesTheHooksAndTheOldPrimaryIsInNoPool() throws SQLException {
    write("fence.next", "echo $PPID >leader; kill -s STOP $PPID");
    write("before_promotion.next", "exit 7");
    primary.mysqld().kill();

    Host successor = cluster.successorOf(primary);
    awaitWritesAt(successor, shipped, pushedOnly);
    assertThat(serverByUrl()).isEqualTo(id(successor));
    awaitAlert("failover", "before_promotion failed: exit status 7");
    Unchecked.run(
        () -> new ProcessBuilder("kill", "-s", "CONT", read("leader").strip()).start().waitFor());

    primary.killDaemon();
    primary.mysqld().start();
    throughout(
        Patience.A_WHILE,
        () -> {
          assertThat(server(shipped.writes())).isEqualTo(id(successor));
          assertThat(server(pushedOnly.writes())).isEqualTo(id(successor));
        });
    eventually(
        () ->
            throughout(
                Duration.ofMillis(500),
                () -> assertThat(server(shipped.reads())).isNotEqualTo(id(primary))));
    assertThat(hookNames())
        .containsExactly("fence", "fence", "before_promotion", "after_promotion");
  }

  @Test
  void thePushKeepsAPrimaryWhoseDaemonIsDownInServiceAndTheWebhookIsTold() {
    awaitWritesAt(primary, shipped);
    try (Session session = connect(shipped.writes())) {
      primary.stopDaemon();
      awaitAlert("unhealthy", primary + ": its daemon is not reporting");
      eventually(
          () ->
              assertThatThrownBy(() -> server(checkedOnly.writes()))
                  .isInstanceOf(Session.Refusal.class));
      session.rows("INSERT INTO shop.notes (body) VALUES ('still served')");
    }
    primary.startDaemon();
    awaitAlert("healthy", "healthy again");
  }

  /** With the URL of the manual, and each server first in turn. */
  private static String serverByUrl() throws SQLException {
    String url =
        Unchecked.get(() -> Files.readAllLines(Path.of("../docs/routing.md"))).stream()
            .filter(line -> line.startsWith("jdbc:mysql:"))
            .findFirst()
            .orElseThrow();
    Set<String> reached = new HashSet<>();
    List<Host> hosts = new ArrayList<>(cluster.hosts());
    for (int turn = 0; turn < hosts.size(); turn++) {
      Collections.rotate(hosts, 1);
      String list =
          hosts.stream().map(host -> host.site().endpoint()).collect(Collectors.joining(","));
      try (Connection connection =
              DriverManager.getConnection(
                  url.replace("db1,db2,db3", list),
                  Sandbox.APPLICATION,
                  cluster.sandbox().secret());
          Statement statement = connection.createStatement()) {
        statement.execute("INSERT INTO notes (body) VALUES ('by URL')");
        try (ResultSet result = statement.executeQuery("SELECT @@server_id")) {
          result.next();
          reached.add(result.getString(1));
        }
      }
    }
    return String.join(",", reached);
  }

  private static void awaitWritesAt(Host host, Proxy... proxies) {
    for (Proxy proxy : proxies) {
      eventually(
          () -> {
            for (int turn = 0; turn < cluster.hosts().size(); turn++) {
              assertThat(server(proxy.writes())).as(proxy.api()).isEqualTo(id(host));
            }
          });
    }
  }

  private static JsonNode awaitAlert(String event, String text) {
    Predicate<JsonNode> wanted =
        alert ->
            Outcomes.text(alert, "event").equals(event)
                && Outcomes.text(alert, "text").contains(text);
    eventually(() -> assertThat(alerts).anyMatch(wanted));
    return alerts.stream().filter(wanted).findFirst().orElseThrow();
  }

  private static Session connect(String endpoint) {
    return new Session(
        endpoint, Map.of("user", Sandbox.APPLICATION, "password", cluster.sandbox().secret()));
  }

  private static String server(String endpoint) {
    try (Session session = connect(endpoint)) {
      return session.column("SELECT @@server_id").get(0);
    }
  }

  private static String id(Host host) {
    return "" + (cluster.hosts().indexOf(host) + 1);
  }

  /** A zombie has no command line. */
  private static boolean isRunning(String pidFile) {
    return ProcessHandle.of(Long.parseLong(read(pidFile).strip()))
        .flatMap(process -> process.info().command())
        .isPresent();
  }

  private static List<String> hooks() {
    return read("hooks").lines().toList();
  }

  private static List<String> hookNames() {
    return hooks().stream().map(line -> line.substring(0, line.indexOf(' '))).toList();
  }

  private static String read(String name) {
    return Unchecked.get(() -> Files.readString(cluster.sandbox().directory().resolve(name)));
  }

  private static void write(String name, String text) {
    Unchecked.run(() -> Files.writeString(cluster.sandbox().directory().resolve(name), text));
  }
}
