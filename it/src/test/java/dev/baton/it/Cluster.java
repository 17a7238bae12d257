package dev.baton.it;

import static dev.baton.it.Patience.eventually;
import static dev.baton.it.Patience.throughout;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.orchestrator.sandbox.Acknowledgements.Ack;
import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Ledger;
import dev.baton.orchestrator.sandbox.Mysqld;
import dev.baton.orchestrator.sandbox.Processes;
import dev.baton.orchestrator.sandbox.Sandbox;
import dev.baton.orchestrator.sandbox.Site;
import dev.baton.orchestrator.sandbox.Unchecked;
import dev.baton.orchestrator.sandbox.Waiting;
import dev.baton.policies.recorded.Setting;
import dev.baton.policies.value.BinlogPosition;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import tools.jackson.databind.JsonNode;

/**
 * One sandbox for the tests of a class, each of which runs under load from a healthy cluster.
 *
 * <p>After each test this undoes its faults, waits for health, and checks the promise: no
 * acknowledged write is missing, no two servers took writes at once, and all hold the same rows.
 * After a failure it keeps the logs, and the next test gets a new sandbox.
 */
final class Cluster implements BeforeEachCallback, AfterEachCallback, AfterAllCallback {
  static final Ledger.Load LOAD = Ledger.Load.of(1, Duration.ofMillis(15));

  private final Consumer<Sandbox> setUp;
  private final Map<String, String> settingsToRestore = new HashMap<>();
  private Sandbox sandbox;
  private Ledger ledger;
  private Host firstPrimary;
  private boolean paused;

  /** The set-up adds hosts and starts them; it must leave a server that takes writes. */
  Cluster(Consumer<Sandbox> setUp) {
    this.setUp = setUp;
  }

  /** Hosts db1, db2 and so on, whose files can be adjusted before anything starts. */
  static Cluster of(int size, Consumer<Sandbox> adjust) {
    return new Cluster(
        sandbox -> {
          Site.loopback(size).forEach(site -> sandbox.add(site, Releases.underTest()));
          Containers.ifAvailable()
              .ifPresent(image -> sandbox.hosts().forEach(host -> host.mysqld().runWith(image)));
          adjust.accept(sandbox);
          start(sandbox);
        });
  }

  static Cluster of(int size) {
    return of(size, sandbox -> {});
  }

  /** Three hosts of one version, whichever the other tests run on. */
  static Cluster on(String version, Consumer<Sandbox> adjust, String... options) {
    return new Cluster(
        sandbox -> {
          Site.loopback(3)
              .forEach(
                  site -> sandbox.add(site, Releases.of(version)).mysqld().addOptions(options));
          adjust.accept(sandbox);
          start(sandbox);
        });
  }

  static Cluster onParallel57(Consumer<Sandbox> adjust) {
    return on(
        "5.7",
        adjust,
        "slave-parallel-workers=4",
        "slave-parallel-type=LOGICAL_CLOCK",
        "slave-preserve-commit-order=ON");
  }

  /** A source and its replica on 8.4, with no load. */
  static void startPairByPosition(Sandbox sandbox) {
    Site.loopback(2).forEach(site -> sandbox.add(site, Releases.of("8.4")));
    sandbox.withoutGtids();
    start(sandbox);
  }

  static void start(Sandbox sandbox) {
    sandbox.startServers();
    sandbox.replicate();
    sandbox.startBaton();
  }

  @Override
  public void beforeEach(ExtensionContext test) {
    if (sandbox == null) {
      sandbox = new Sandbox();
      setUp.accept(sandbox);
    }
    note("begins: " + test.getDisplayName());
    ledger = sandbox.startLedger(LOAD);
    firstPrimary = primary();
    firstPrimary.mysqld().execute(Servers.NOTES);
    awaitReplicated();
  }

  @Override
  public void afterEach(ExtensionContext test) {
    Throwable failure = test.getExecutionException().orElse(null);
    if (failure != null) {
      failure.addSuppressed(new AssertionError(abandon()));
      return;
    }
    try {
      note("ends: " + test.getDisplayName());
      heal();
      checkPromise();
    } catch (RuntimeException | AssertionError broken) {
      throw new AssertionError("after the scenario: " + broken + "\n" + abandon(), broken);
    }
  }

  @Override
  public void afterAll(ExtensionContext tests) {
    if (sandbox != null) {
      sandbox.close();
      sandbox = null;
    }
  }

  private String abandon() {
    String where = "The logs are in " + sandbox.keepLogs();
    System.err.println(where);
    try {
      hosts().get(0).baton("status", "--json");
    } finally {
      sandbox.close();
      sandbox = null;
      paused = false;
      settingsToRestore.clear();
    }
    return where;
  }

  private void note(String text) {
    Unchecked.run(
        () ->
            Files.writeString(
                sandbox.directory().resolve("tests.log"),
                Instant.now() + " " + text + "\n",
                StandardOpenOption.CREATE,
                StandardOpenOption.APPEND));
  }

  /** Starts whatever is down, restores the policy, and waits for health. */
  void heal() {
    if (!sandbox.zooKeeper().isRunning()) {
      sandbox.zooKeeper().start();
    }
    hosts().stream().filter(host -> !host.daemonIsRunning()).forEach(Host::startDaemon);
    Waiting.inParallel(
        hosts().stream().map(Host::mysqld).filter(mysqld -> !mysqld.isRunning()).toList(),
        Mysqld::start);
    if (paused) {
      resume();
    }
    settingsToRestore.forEach((key, value) -> run("config", "set", key, value, "--yes"));
    settingsToRestore.clear();
    awaitHealthy();
  }

  /** Rebuilds a quarantined node only if it was a primary in this test: no other has a reason. */
  Status awaitHealthy() {
    AtomicReference<Status> last = new AtomicReference<>();
    eventually(
        () -> {
          Host primary = primary();
          eventually(() -> except(primary).forEach(host -> assertJudged(host)));
          last.set(status());
          for (Host host : except(primary)) {
            if (last.get().role(host).equals("quarantined") && wasPrimary(host)) {
              rebuild(host);
            }
          }
          assertThat(last.get().healthy()).as("healthy: %s", last.get()).isTrue();
        });
    return last.get();
  }

  private static void assertJudged(Host replica) {
    assertThat(Servers.isReplicating(replica) || Servers.isOffline(replica))
        .as("%s replicates or is offline", replica)
        .isTrue();
  }

  private boolean wasPrimary(Host host) {
    return host == firstPrimary
        || ledger.acknowledgements().all().stream()
            .anyMatch(ack -> ack.server().equals(host.name()));
  }

  void rebuild(Host host) {
    note("rebuilding " + host);
    host.mysqld().rebuildFrom(primary().mysqld());
    eventually(() -> assertThat(Servers.isReplicating(host)).as("%s replicates", host).isTrue());
  }

  /** As the manual tells an operator to: by {@code node rebuild}, or on 5.7 from a backup. */
  void replaceData(Host host, String... options) {
    if (!host.mysqld().release().is("5.7")) {
      Faults.rebuild(host, options);
      return;
    }
    run("node", "maintenance", host.name(), "on", "--yes");
    host.mysqld().rebuildFrom(primary().mysqld());
    // The copy's start has closed the log that the donor was writing.
    List<Map<String, String>> logs = host.mysqld().rows("SHOW BINARY LOGS");
    Map<String, String> copied = logs.get(logs.size() - 2);
    host.mysqld().execute("RESET REPLICA");
    sandbox.replicate(
        host,
        primary(),
        new BinlogPosition(copied.get("Log_name"), Long.parseLong(copied.get("File_size"))));
    host.init();
    run("node", "maintenance", host.name(), "off", "--yes");
    run("node", "verify", host.name());
  }

  private void checkPromise() {
    Host primary = primary();
    assertThat(stopLoad(primary)).as("acknowledged writes that %s lacks", primary).isEmpty();
    Servers.awaitReplicated(primary, except(primary));
    for (Host replica : except(primary)) {
      assertThat(Servers.checksums(replica))
          .as("checksums on %s", replica)
          .isEqualTo(Servers.checksums(primary));
      assertThat(Servers.variable(replica, "super_read_only")).as(replica.name()).isEqualTo("ON");
    }
  }

  /** Ends the ledger, checks it for two primaries, and gives the writes that this host lacks. */
  List<Ack> stopLoad(Host primary) {
    ledger.close();
    assertThat(ledger.acknowledgements().overlapping())
        .as("writes taken while another server took writes")
        .isEmpty();
    return ledger.lostOn(primary);
  }

  /** Begins a new ledger, after {@link #stopLoad}. */
  void startLoad() {
    ledger = sandbox.startLedger(LOAD);
  }

  Sandbox sandbox() {
    return sandbox;
  }

  Ledger ledger() {
    return ledger;
  }

  List<Host> hosts() {
    return sandbox.hosts();
  }

  Host host(String name) {
    return sandbox.host(name);
  }

  List<Host> except(Host... left) {
    return hosts().stream().filter(host -> !List.of(left).contains(host)).toList();
  }

  /** The host that takes the next write. Waits for one. */
  Host primary() {
    long now = System.nanoTime();
    eventually(
        () -> assertThat(ledger.writerSince(now)).as("a server that takes writes").isPresent());
    return host(ledger.writerSince(now).orElseThrow());
  }

  /** Waits until a host other than this one takes writes. */
  Host successorOf(Host old) {
    eventually(() -> assertThat(primary()).as("the primary").isNotEqualTo(old));
    return primary();
  }

  void awaitReplicated() {
    Host primary = primary();
    Servers.awaitReplicated(primary, except(primary));
  }

  /** No write that is sent from now on succeeds for this long. */
  void assertNoWritesFor(Duration period) {
    long now = System.nanoTime();
    throughout(period, () -> assertThat(ledger.writerSince(now)).as("a writer").isEmpty());
  }

  /** This host takes writes for this long, and no other does. */
  void assertKeepsWriting(Host primary, Duration period) {
    throughout(period, () -> assertThat(primary()).as("the primary").isEqualTo(primary));
  }

  Processes.Result baton(String... arguments) {
    return hosts().get(0).baton(arguments);
  }

  String run(String... arguments) {
    return hosts().get(0).run(arguments);
  }

  /** Runs a command that must succeed, with {@code --json}. */
  JsonNode json(String... arguments) {
    return Status.JSON.readTree(
        run(Stream.concat(Stream.of(arguments), Stream.of("--json")).toArray(String[]::new)));
  }

  CompletableFuture<Processes.Result> inBackground(String... arguments) {
    return CompletableFuture.supplyAsync(() -> baton(arguments), task -> new Thread(task).start());
  }

  Status status() {
    return Status.of(baton("status", "--json"));
  }

  /** Asks for the status until it passes the assertions. */
  void awaitStatus(Consumer<Status> assertions) {
    eventually(() -> assertions.accept(status()));
  }

  String daemonLogs() {
    return hosts().stream()
        .map(host -> Unchecked.get(() -> Files.readString(host.daemonLog())))
        .collect(Collectors.joining());
  }

  JsonNode lastOperation() {
    return json("history").path(0);
  }

  void switchTo(Host target) {
    run("switchover", "--to", target.name(), "--yes");
    assertThat(primary()).isEqualTo(target);
  }

  /** Changes the policy until the test ends. */
  void set(Setting setting, String value) {
    settingsToRestore.put(setting.key(), setting.fallback());
    run("config", "set", setting.key(), value, "--yes");
  }

  void pause() {
    paused = true;
    run("pause", "--yes");
  }

  void resume() {
    paused = false;
    run("resume", "--yes");
  }
}
