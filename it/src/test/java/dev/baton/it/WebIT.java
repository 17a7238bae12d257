package dev.baton.it;

import static dev.baton.it.Patience.A_WHILE;
import static dev.baton.it.Patience.eventually;
import static dev.baton.it.Patience.throughout;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Processes;
import dev.baton.orchestrator.sandbox.Session;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** The role checks, the API, the metrics and the dashboard. */
class WebIT extends ThreeHosts {
  private static final List<Integer> WRITES = List.of(200, 503, 200);
  private static final List<Integer> READS = List.of(503, 200, 200);
  private static final List<Integer> NOTHING = List.of(503, 503, 503);

  @Test
  void checksFollowTheRolesWithOrWithoutZooKeeper() {
    assertRoles(primary);
    assertThat(Web.send("OPTIONS", "http://" + primary.http() + "/primary", "").status())
        .isEqualTo(200);
    assertThat(Web.send("HEAD", "http://" + a.http() + "/primary", "").status()).isEqualTo(503);
    assertAnswer(Web.get(a, "/replica?lag=soon"), 400, "not a duration");
    assertAnswer(Web.get(a, "/replica?log=2s"), 400, "lag");
    try (Session unused = Faults.stallApplier(a, "orders")) {
      eventually(() -> assertAnswer(Web.get(a, "/replica?lag=500ms"), 503, "lags by"));
      assertThat(Web.checks(a)).isEqualTo(READS);
    }
    eventually(() -> assertAnswer(Web.get(a, "/replica?lag=500ms"), 200, "takes reads"));

    cluster.sandbox().zooKeeper().stop();
    throughout(A_WHILE, () -> assertRoles(primary));
    assertThat(Web.get(a, "/metrics").body())
        .containsPattern("baton_failover_ready\\{.*} 0")
        .doesNotContain("baton_term");
    primary.mysqld().execute("SET GLOBAL offline_mode = ON");
    assertThat(Web.checks(primary)).isEqualTo(NOTHING);
  }

  @Test
  void aStoppedReplicaFailsItsChecksAtOnce() {
    assertRoles(primary);
    Faults.stopReceivers(List.of(b));
    assertThat(Web.checks(b)).isEqualTo(NOTHING);
    Faults.startReceivers(List.of(b));
  }

  @Test
  void theApiSwitchesOverAsTheCommandDoesAndRefusesBadInput() throws IOException {
    String wanted = "{\"to\": \"" + a + "\"";
    Path token = b.configFile().resolveSibling("state/http.token");
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(token)))
        .isEqualTo("rw-------");
    assertAnswer(Web.get(b, "/"), 401, "Sign in");
    assertAnswer(Web.get(b, "/", "Authorization", "Bearer " + Web.token(b)), 200, "Topology");
    assertAnswer(Web.get(b, "/api/v1/status"), 401, "token");
    assertAnswer(
        Web.post(b, "switchover", "{}", "Authorization", "Bearer " + Web.token(a)), 401, "token");
    assertAnswer(
        Web.post(b, "switchover", "{}", "Origin", "http://elsewhere.example"), 403, "site");
    assertAnswer(Web.post(b, "switchover", "{}", "Sec-Fetch-Site", "same-site"), 403, "site");
    assertAnswer(
        Web.post(b, "switchover", "{}", "Content-Type", "text/plain"), 415, "application/json");
    assertAnswer(Web.api(b, "switchover"), 405, "POST");
    assertAnswer(Web.post(b, "switchover", "{}" + " ".repeat(1 << 20)), 413, "16 KiB");
    for (String body : List.of("{", "{} {}", "{\"term\": 1, \"term\": 1}", "[".repeat(9_000))) {
      assertAnswer(Web.post(b, "switchover", body), 400, "not valid JSON");
    }
    assertAnswer(Web.post(b, "switchover", ""), 400, "JSON object");
    assertAnswer(Web.post(b, "switchover?dry_run=true", "{}"), 400, "no parameters");
    assertAnswer(Web.post(b, "switchover", "{\"dryrun\": true}"), 400, "did you mean dry_run");
    assertAnswer(Web.post(b, "switchover", "{\"dry_run\": \"true\"}"), 400, "true or false");
    assertAnswer(Web.post(b, "switchover", "{\"to\": \"db9\"}"), 400, "no node 'db9'");
    assertAnswer(Web.post(b, "switchover", "{\"max_pause\": \"1ms\"}"), 400, "outside");
    assertAnswer(Web.post(b, "switchover", "{\"to\": \"" + primary + "\"}"), 409, "already");
    assertAnswer(Web.api(b, "history/999"), 404, "no operation 999");
    assertAnswer(Web.post(b, "failover", "{\"dry_run\": true}"), 200, "losing nothing");

    JsonNode plan = Web.post(b, "switchover", wanted + ", \"dry_run\": true}").json();
    assertThat(plan.get("plan"))
        .isEqualTo(cluster.json("switchover", "--to", a.name(), "--dry-run").get("plan"));
    assertRoles(primary);
    String agreed = wanted + ", \"term\": " + plan.get("term") + "}";
    JsonNode done = Web.post(b, "switchover", agreed).json();
    assertRoles(a);
    Outcomes.assertOperation(done, "switchover", "done", primary, a);
    assertThat(done)
        .isEqualTo(cluster.lastOperation())
        .isEqualTo(Web.api(a, "history?limit=1").json().get(0));
    assertAnswer(Web.post(b, "switchover", agreed), 409, "has changed");
    assertThat(new Status(Web.api(primary, "status").json()).text("primary")).isEqualTo(a.name());
  }

  @Test
  void theDashboardSwitchesOverAndPrometheusPagesWhenNoFailoverIsLeft() throws IOException {
    Path directory = cluster.sandbox().directory();
    Path scrape =
        Files.writeString(directory.resolve("metrics.txt"), Web.get(a, "/metrics").body());
    succeed("sh", "-c", "promtool check metrics < \"$0\"", scrape.toString());
    succeed("promtool", "check", "rules", Prometheus.RULES.toString());
    succeed("promtool", "test", "rules", "src/test/resources/alerts.yml");
    String firing = "ALERTS{alertname='BatonCannotFailOver',alertstate='firing',cluster='shop'}";

    try (Prometheus prometheus = new Prometheus(directory, cluster.hosts());
        Browser browser = new Browser(directory)) {
      browser.open("http://" + b.http() + "/");
      browser.type("#token", "wrong\n");
      browser.awaitText("#sign-in-error", "not this daemon");
      browser.type("#token", Web.token(b) + "\n");
      browser.awaitText("#readiness", "If " + primary + " died now", "losing nothing");

      String markup = "<img src=x onerror=alert(1)> & \"'";
      cluster.run("pause", "--reason", markup, "--yes");
      browser.awaitText("#readiness", markup, "no failover");
      assertThat(browser.run("return document.querySelectorAll('main img').length").asInt())
          .isZero();
      cluster.resume();

      browser.click("#switch");
      browser.click("#target option[value=" + a + "]");
      browser.awaitText("#plan", "wait until the lag of " + a + " is under", "open " + a);
      browser.screenshot("dashboard-plan");
      assertThat(cluster.primary()).isEqualTo(primary);
      browser.click("#confirm");
      browser.awaitText("#outcome", a + " took over from " + primary);
      assertThat(cluster.primary()).isEqualTo(a);
      browser.click("#close");
      browser.awaitText(".node.primary", a.name());
      browser.awaitText("#history details[open]", "pausing writes on " + primary);
      browser.awaitText("#health", "Healthy");
      browser.screenshot("dashboard");

      eventually(
          () ->
              assertThat(prometheus.query("baton_failover_ready")).containsExactly("1", "1", "1"));
      assertThat(prometheus.query(firing)).isEmpty();
      b.kill();
      browser.awaitText("#stale", "No current data");
      browser.open("http://" + a.http() + "/#token=" + Web.token(a));
      browser.awaitText("#readiness", "no failover");
      browser.screenshot("dashboard-trouble");
      eventually(() -> assertThat(prometheus.query(firing)).hasSize(1));
    }
  }

  @Test
  void aDaemonWorksWhileItsPortIsTakenAndServesTlsOnceItIsFree() throws IOException {
    Path key = a.configFile().resolveSibling("http.key");
    Path certificate = a.configFile().resolveSibling("http.pem");
    succeed(
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "ec",
        "-pkeyopt",
        "ec_paramgen_curve:P-256",
        "-nodes",
        "-subj",
        "/CN=baton",
        "-addext",
        "subjectAltName=IP:127.0.0.1",
        "-keyout",
        key.toString(),
        "-out",
        certificate.toString());
    a.stopDaemon();
    a.configure("http.tls_cert", "http.pem");
    a.configure("http.tls_key", "http.key");
    int port = Integer.parseInt(a.http().replaceFirst(".*:", ""));
    try (ServerSocket unused = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
      a.startDaemon();
      eventually(() -> assertThat(a.daemonLog()).content().contains("change http.listen"));
      cluster.awaitHealthy();
    }
    String url = "https://" + a.http() + "/replica";
    eventually(
        () ->
            assertThat(
                    succeed(
                        "curl", "-sSf", "--noproxy", "*", "--cacert", certificate.toString(), url))
                .contains("takes reads"));
    assertThat(Web.get(a, "/replica").status()).as("without TLS").isZero();

    a.stopDaemon();
    a.configure("http.tls_cert", "");
    a.configure("http.tls_key", "");
    a.startDaemon();
    eventually(() -> assertThat(Web.checks(a)).isEqualTo(READS));
  }

  private static void assertRoles(Host writer) {
    for (Host host : cluster.hosts()) {
      assertThat(Web.checks(host)).as("%s", host).isEqualTo(host == writer ? WRITES : READS);
    }
  }

  private static void assertAnswer(Web.Answer answer, int status, String mention) {
    assertThat(answer.status()).as("%s", answer).isEqualTo(status);
    assertThat(answer.body()).contains(mention);
  }

  private static String succeed(String... command) {
    Processes.Result result = Processes.run(new ProcessBuilder(command));
    assertThat(result.status()).as("%s", result).isZero();
    return result.out();
  }
}
