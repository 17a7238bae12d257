package dev.baton.it;

import static dev.baton.it.Outcomes.FAILED;
import static dev.baton.it.Outcomes.REFUSED;
import static dev.baton.it.Outcomes.WRONG_USAGE;
import static dev.baton.it.Outcomes.assertEnded;
import static dev.baton.it.Outcomes.assertOneLine;
import static dev.baton.it.Outcomes.assertOperation;
import static dev.baton.it.Outcomes.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Processes;
import dev.baton.orchestrator.sandbox.Sandbox;
import dev.baton.orchestrator.sandbox.Session;
import dev.baton.orchestrator.sandbox.Site;
import dev.baton.policies.recorded.Setting;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.function.ThrowingConsumer;
import tools.jackson.databind.JsonNode;

/** The commands around the promotions, and what each does with bad input. */
class CommandLineIT extends ThreeHosts {
  private static final String[] INIT = {"init", "--admin-user", "root", "--yes"};

  /** Runs the cases, and then checks that none of them changed anything. */
  private static Stream<DynamicTest> changingNothing(DynamicTest... cases) {
    Supplier<List<Object>> state =
        () ->
            List.of(
                Servers.fingerprint(cluster.hosts()),
                cluster.json("config", "get"),
                cluster.json("history"));
    List<Object> before = state.get();
    return Stream.concat(
        Stream.of(cases),
        Stream.of(dynamicTest("nothing changed", () -> assertThat(state.get()).isEqualTo(before))));
  }

  private static DynamicTest rejects(String line, int status, String... mentions) {
    return dynamicTest(
        line, () -> assertOneLine(cluster.baton(line.split(" ", -1)), status, mentions));
  }

  private static DynamicTest asksFirst(String line) {
    return dynamicTest(
        line, () -> assertEnded(cluster.baton(line.split(" ", -1)), REFUSED, "--yes"));
  }

  private static DynamicTest onlyPlans(String line, String mention) {
    return dynamicTest(line, () -> assertEnded(cluster.baton(line.split(" ", -1)), 0, mention));
  }

  @TestFactory
  Stream<DynamicTest> wrongArguments() {
    return changingNothing(
        rejects("swichover", WRONG_USAGE, "swichover"),
        rejects("status --jsn", WRONG_USAGE, "--jsn"),
        rejects("init --yes", WRONG_USAGE, "--admin-user"),
        rejects("switchover --yes --to db9", WRONG_USAGE, "db9", "db2"),
        rejects("switchover --yes --to " + primary, REFUSED, "primary already"),
        rejects("switchover --yes --max-lag 5", WRONG_USAGE, "lag", "'5'", "5s"),
        rejects("switchover --yes --max-pause 0s", WRONG_USAGE, "0s"),
        rejects("failover --yes --to db/2", WRONG_USAGE, "db/2"),
        rejects("failover --yes --policy fastest", WRONG_USAGE, "fastest", "reliability-first"),
        rejects("pause --yes --for soon", WRONG_USAGE, "soon", "5s"),
        rejects("config get failover.polcy", WRONG_USAGE, "failover.policy"),
        rejects("config set failover.coldown 1s --yes", WRONG_USAGE, "failover.cooldown"),
        rejects("config set semi_sync.wait_count many --yes", WRONG_USAGE, "many"),
        rejects("history 9999", WRONG_USAGE, "9999"),
        asksFirst("switchover"),
        asksFirst("failover"),
        asksFirst("pause"),
        asksFirst("config set failover.cooldown 1s"),
        onlyPlans("switchover --dry-run --to " + a, a.name()),
        onlyPlans("failover --dry-run --to " + a, a.name()));
  }

  /** Runs a command with an edited copy of a host's file. */
  private static Processes.Result with(UnaryOperator<String> edit, String... arguments)
      throws IOException {
    Host host = cluster.host("db1");
    Path copy = Files.createTempFile(cluster.sandbox().directory(), "edited", ".yml");
    String own = setting("state_dir", copy + ".state").apply(Files.readString(host.configFile()));
    Files.writeString(copy, edit.apply(own));
    Processes.Result result =
        host.baton(
            Stream.concat(Stream.of(arguments), Stream.of("--config", copy.toString()))
                .toArray(String[]::new));
    assertThat(result.out() + result.err()).doesNotContain(cluster.sandbox().secret());
    return result;
  }

  private static UnaryOperator<String> setting(String key, Object value) {
    return text -> text.replaceFirst("(?m)^( *" + key + "): .*$", "$1: " + value);
  }

  /** Runs the check with a port that is taken, and that refuses connections. */
  private static DynamicTest withDeadPort(String name, ThrowingConsumer<Integer> check) {
    return dynamicTest(
        name,
        () -> {
          try (Socket deaf = new Socket()) {
            deaf.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
            check.accept(deaf.getLocalPort());
          }
        });
  }

  @TestFactory
  Stream<DynamicTest> wrongConfiguration() {
    Path missing = cluster.sandbox().directory().resolve("missing.yml");
    return changingNothing(
        rejects("daemon", REFUSED, "another daemon"),
        rejects("status --config " + missing, WRONG_USAGE, missing.toString()),
        dynamicTest(
            "an unknown key",
            () ->
                assertOneLine(
                    with(text -> "# a comment\nclustr: shop\n" + text, "status"),
                    WRONG_USAGE,
                    "clustr",
                    "cluster",
                    "2")),
        dynamicTest(
            "a missing key",
            () ->
                assertOneLine(
                    with(text -> text.replaceFirst("node: .*\n", ""), "daemon"),
                    WRONG_USAGE,
                    "node")),
        dynamicTest(
            "broken YAML around a secret",
            () ->
                assertOneLine(
                    with(setting("password", "\"" + cluster.sandbox().secret() + "\" ["), "status"),
                    WRONG_USAGE,
                    ".yml")),
        dynamicTest(
            "a port that is no number",
            () -> assertOneLine(with(setting("port", "mysql"), INIT), WRONG_USAGE, "port")),
        dynamicTest(
            "a wrong ZooKeeper secret",
            () ->
                assertOneLine(
                    with(setting("secret", "wrong"), "pause", "--yes"),
                    WRONG_USAGE,
                    "zookeeper.secret")),
        dynamicTest(
            "another cluster's name",
            () ->
                assertOneLine(
                    with(setting("cluster", "shopp"), "status"), FAILED, "shopp", "init")),
        dynamicTest(
            "a daemon with a wrong node name",
            () ->
                assertOneLine(with(setting("node", "db9"), "daemon"), WRONG_USAGE, "db9", "init")),
        dynamicTest(
            "a daemon with a wrong password",
            () ->
                assertOneLine(
                    with(setting("password", "wrong"), "daemon"), WRONG_USAGE, "mysql.password")),
        dynamicTest(
            "a wrong administrator's password",
            () -> {
              ProcessBuilder init =
                  primary.command("init", "--admin-user", Sandbox.ADMINISTRATOR, "--yes");
              init.environment().put("BATON_ADMIN_PASSWORD", "wrong");
              assertOneLine(Processes.run(init), WRONG_USAGE, "dba", "BATON_ADMIN_PASSWORD");
            }),
        dynamicTest(
            "an unreachable MySQL",
            () ->
                assertOneLine(with(setting("socket", missing), INIT), FAILED, missing.toString())),
        withDeadPort(
            "an unreachable ZooKeeper",
            port ->
                assertOneLine(
                    with(setting("connect", Site.LOOPBACK + ":" + port), INIT),
                    FAILED,
                    "ZooKeeper",
                    ":" + port)));
  }

  @Test
  void readsAFileFromAWindowsEditor() throws IOException {
    UnaryOperator<String> quotedPort =
        setting("port", "\"" + cluster.host("db1").site().port() + "\"");
    assertEnded(
        with(text -> "\uFEFF" + quotedPort.apply(text).replace("\n", "\r\n"), "status"), 0, "db1");
  }

  @Test
  void helpAndVersionNeedNoConfiguration() {
    String missing = cluster.sandbox().directory().resolve("missing.yml").toString();
    Function<String, Processes.Result> run =
        option -> {
          ProcessBuilder command = cluster.host("db1").command(option);
          command.environment().put("BATON_CONFIG", missing);
          return Processes.run(command);
        };
    assertEnded(
        run.apply("--help"),
        0,
        "demo",
        "init",
        "daemon",
        "status",
        "switchover",
        "failover",
        "history",
        "config",
        "pause",
        "resume");
    assertThat(run.apply("--version").out()).containsPattern("\\d+\\.\\d+\\.\\d+");
  }

  @Test
  void statusDescribesEveryNode() {
    Status status = cluster.awaitHealthy();

    assertThat(status.text("cluster")).isEqualTo(Sandbox.CLUSTER);
    assertThat(status.text("primary")).isEqualTo(primary.name());
    assertThat(status.role(primary)).isEqualTo("primary");
    assertThat(status.json().requiredAt("/failover/lossless").asBoolean()).isTrue();
    assertThat(cluster.except(primary)).extracting(Host::name).contains(status.candidate());
    for (Host replica : cluster.except(primary)) {
      JsonNode node = status.node(replica);
      assertThat(status.role(replica)).isEqualTo("replica");
      assertThat(status.acks(replica)).isTrue();
      assertThat(text(node, "source")).isEqualTo(primary.name());
      assertThat(node.required("lag_seconds").isNumber()).isTrue();
      assertThat(node.required("seconds_behind_source").isNumber()).isTrue();
      assertThat(List.of(text(node, "gtid_executed"), text(node, "gtid_received")))
          .allMatch(set -> set.contains(Servers.variable(primary, "server_uuid")));
    }
  }

  @Test
  void lagIsMeasuredByTheHeartbeat() {
    Session stall = Faults.stallApplier(a, "orders");
    cluster.awaitStatus(
        status -> assertThat(status.node(a).path("lag_seconds").asDouble(0)).isGreaterThan(1));
    stall.close();
    cluster.awaitStatus(
        status -> assertThat(status.node(a).path("lag_seconds").asDouble(9)).isLessThan(1));
  }

  @Test
  void aSettingIsTheSameOnEveryHost() {
    cluster.set(Setting.MAX_LAG, "2s");

    assertThat(cluster.host("db3").run("config", "get", "switchover.max_lag")).contains("2s");
    JsonNode all = cluster.json("config", "get");
    assertThat(text(all, "switchover.max_lag")).isEqualTo("2s");
    assertThat(text(all, "failover.policy")).isEqualTo("reliability-first");
  }

  @Test
  void aPauseKeepsItsReasonAsTextAndEndsByItself() {
    String reason = "O'Brien's \"upgrade\"; $(später)";
    cluster.run("pause", "--for", "1h", "--reason", reason, "--yes");

    assertThat(cluster.baton("status").out()).contains(reason);
    cluster.run("pause", "--for", "1s", "--yes");
    cluster.awaitStatus(status -> assertThat(status.ready()).isTrue());
  }

  @Test
  void historyListsTheNewestFirstAndShowsEachStep() {
    JsonNode there = cluster.json("switchover", "--to", a.name(), "--yes");
    JsonNode back = cluster.json("switchover", "--to", primary.name(), "--yes");

    assertOperation(there, "switchover", "done", primary, a);
    assertThat(back.required("term").asLong()).isEqualTo(there.required("term").asLong() + 1);
    assertThat(cluster.json("history").valueStream()).startsWith(back, there);
    assertThat(cluster.json("history", text(there, "id"))).isEqualTo(there);
    assertThat(there.required("steps").valueStream().map(step -> text(step, "phase")))
        .containsSubsequence("prepare", "pause", "open");
    assertThat(cluster.run("history", text(there, "id")))
        .contains("pausing writes on " + primary, "ms");
  }
}
