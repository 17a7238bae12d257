package dev.baton.it.net;

import dev.baton.agent.Failure;
import dev.baton.it.Releases;
import dev.baton.orchestrator.Status;
import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Ledger;
import dev.baton.orchestrator.sandbox.MysqlRelease;
import dev.baton.orchestrator.sandbox.Mysqld;
import dev.baton.orchestrator.sandbox.Sandbox;
import dev.baton.orchestrator.sandbox.Session;
import dev.baton.orchestrator.sandbox.Unchecked;
import dev.baton.orchestrator.sandbox.Waiting;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.LocalTime;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** A sandbox spread over a {@link Network}, under load, with an operator who mends what breaks. */
final class Lab implements AutoCloseable {
  private static final Ledger.Load LOAD = Ledger.Load.of(2, Duration.ofMillis(20));

  final Network network = new Network();
  final Ensemble ensemble = new Ensemble(network);
  private final Sandbox sandbox = new Sandbox(ensemble.connectString());
  private final Map<Host, BinlogDisk> disks = new HashMap<>();
  private final Set<Host> frozenServers = new HashSet<>();
  private final Set<Host> frozenDaemons = new HashSet<>();
  private Watcher baton;
  private Ledger ledger;
  private Audit audit;
  private int rebuilds;

  /** Writes the hosts' files and starts no host, so that they can still be changed. */
  Lab(int nodes) {
    MysqlRelease release = Releases.underTest();
    for (int number = 1; number <= nodes; number++) {
      Host host = sandbox.add(network.addHost(number), release);
      host.mysqld().addOptions("innodb-flush-method=fsync", "loose-innodb-redo-log-capacity=16M");
      disks.put(host, new BinlogDisk(host.mysqld()));
    }
  }

  /** Before the start: has the primary hold an address, and gives it. */
  String addVirtualIp() {
    for (Host host : hosts()) {
      host.mysqld().addOptions("bind-address=0.0.0.0");
      host.configure("virtual_ip.address", network.address(200) + "/24");
    }
    return network.address(200);
  }

  Sandbox sandbox() {
    return sandbox;
  }

  void start() {
    sandbox.startServers();
    sandbox.replicate();
    ensemble.awaitWhole();
    sandbox.startBaton();
    baton = new Watcher(sandbox);
    startLoad();
    recover();
  }

  /** Begins a new ledger, and returns once it has an entry. */
  void startLoad() {
    ledger = sandbox.startLedger(LOAD);
    audit = new Audit(ledger);
    ledger.awaitWrite();
  }

  List<Host> hosts() {
    return sandbox.hosts();
  }

  Watcher baton() {
    return baton;
  }

  Ledger ledger() {
    return ledger;
  }

  BinlogDisk disk(Host host) {
    return disks.get(host);
  }

  int rebuilds() {
    return rebuilds;
  }

  /** More clients, with a ledger that the caller checks. */
  Ledger addLoad(Ledger.Load load) {
    return sandbox.startLedger(load);
  }

  /** One more connection of the application's. */
  Session connect(Host host) {
    return connect(host.site().endpoint());
  }

  Session connect(String endpoint) {
    return new Session(endpoint, Map.of("user", Sandbox.APPLICATION, "password", sandbox.secret()));
  }

  /** The {@code address:port} of each replica's connection to this server. */
  List<String> receiversOf(Host source) {
    return source
        .mysqld()
        .column(
            "SELECT host FROM information_schema.processlist WHERE command LIKE 'Binlog Dump%'");
  }

  /** As in a power cut, its peers hear nothing, not even a closed socket. */
  void lose(Host... hosts) {
    for (Host host : hosts) {
      network.isolate(host);
    }
    Waiting.inParallel(List.of(hosts), Host::kill);
  }

  /** False if it was not running. */
  boolean freezeServer(Host host) {
    boolean running = host.mysqld().isRunning() && frozenServers.add(host);
    if (running) {
      host.mysqld().freeze();
    }
    return running;
  }

  /** False if it was not running. */
  boolean freezeDaemon(Host host) {
    boolean running = host.daemonIsRunning() && frozenDaemons.add(host);
    if (running) {
      host.signalDaemon("STOP");
    }
    return running;
  }

  void thaw() {
    frozenServers.stream().map(Host::mysqld).filter(Mysqld::isRunning).forEach(Mysqld::thaw);
    frozenDaemons.stream().filter(Host::daemonIsRunning).forEach(host -> host.signalDaemon("CONT"));
    frozenServers.clear();
    frozenDaemons.clear();
  }

  /** Starts what is down on this host, as its service manager would. */
  void boot(Host host) {
    if (!host.daemonIsRunning()) {
      host.startDaemon();
    }
    if (!host.mysqld().isRunning()) {
      host.mysqld().start();
    }
  }

  /** Ends every fault. */
  void mend() {
    note("mending");
    network.heal();
    thaw();
    ensemble.start();
    for (Host host : hosts()) {
      if (disk(host).isFull()) {
        host.mysqld().kill(); // It would look for room again only after a minute.
        disk(host).makeRoom();
      }
    }
    Waiting.inParallel(hosts(), this::boot);
  }

  /**
   * Mends, rebuilds each node that {@code status} says to restore, waits for health and for a
   * write, and checks the ledger. Nothing here gives Baton leave to lose a write.
   */
  void recover() {
    mend();
    ensemble.awaitWhole();
    for (List<Host> ruined = awaitVerdict(); !ruined.isEmpty(); ruined = awaitVerdict()) {
      ruined.forEach(this::rebuild);
    }
    note("healthy");
    audit.checkRecent(sandbox.host(ledger.awaitWrite()));
  }

  /** The nodes to rebuild; none once the cluster is healthy. */
  private List<Host> awaitVerdict() {
    long began = System.currentTimeMillis();
    List<Host> ruined = new ArrayList<>();
    Waiting.until(
        "the cluster is healthy",
        () -> {
          if (!baton.allReportedSince(began)) {
            return false;
          }
          Status status = baton.status();
          for (Status.Node node : status.nodes()) {
            if (status.operation() == null
                && node.problems().stream()
                    .anyMatch(problem -> problem.contains("; restore it "))) {
              note(node.name() + " " + node.problems());
              ruined.add(baton.host(node.name()));
            }
          }
          return status.healthy() || !ruined.isEmpty();
        });
    return ruined;
  }

  private void rebuild(Host host) {
    host.mysqld().kill();
    disk(host).erase();
    host.mysqld().rebuildFrom(baton.primary().mysqld());
    rebuilds++;
    note("rebuilt " + host);
  }

  /** Ends the load, and checks the whole ledger and the checksums. */
  void checkAll() {
    audit.checkAll(baton.primary(), baton.replicas());
  }

  static void sleep(long millis) {
    Unchecked.run(() -> Thread.sleep(millis));
  }

  /** Adds a line to faults.log, to be read beside the daemons' logs. */
  void note(String event) {
    Path log = sandbox.directory().resolve("faults.log");
    String line = LocalTime.now(ZoneId.systemDefault()) + " " + event + "\n";
    Unchecked.run(
        () -> Files.writeString(log, line, StandardOpenOption.CREATE, StandardOpenOption.APPEND));
  }

  /** Copies the logs out of the namespaces, with the last status, and gives the place. */
  Path keepLogs() {
    try {
      note(baton == null ? "never started" : baton.status() + "\n" + baton.record());
    } catch (Failure unreadable) {
      note(unreadable.getMessage());
    }
    hosts().stream().filter(host -> !frozenServers.contains(host)).forEach(this::noteSessions);
    Path from = sandbox.directory();
    return Unchecked.get(
        () -> {
          Path kept =
              Files.createTempDirectory(
                  Files.createDirectories(Path.of(System.getProperty("net.logs"))), "");
          try (Stream<Path> files = Files.walk(from, 2)) {
            for (Path log : files.filter(file -> file.toString().endsWith(".log")).toList()) {
              Files.copy(log, kept.resolve(from.relativize(log).toString().replace('/', '-')));
            }
          }
          return kept;
        });
  }

  private void noteSessions(Host host) {
    try {
      host.mysqld().rows("SHOW PROCESSLIST").forEach(row -> note(host + " " + row.values()));
    } catch (Session.Refusal down) {
      note(host + " " + down.getMessage());
    }
  }

  @Override
  public void close() {
    if (baton != null) {
      baton.close();
    }
    hosts().forEach(Host::kill);
    disks.values().forEach(BinlogDisk::close);
    sandbox.close();
    ensemble.close();
    network.close();
  }
}
