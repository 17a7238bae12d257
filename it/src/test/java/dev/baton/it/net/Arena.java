package dev.baton.it.net;

import dev.baton.it.Releases;
import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Ledger;
import dev.baton.orchestrator.sandbox.Processes;
import dev.baton.orchestrator.sandbox.Sandbox;
import dev.baton.orchestrator.sandbox.Site;
import dev.baton.orchestrator.sandbox.Unchecked;
import dev.baton.orchestrator.sandbox.Waiting;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The hosts, the network and the clients of one measured run. */
final class Arena implements AutoCloseable {
  private static final Ledger.Load LOAD = Ledger.Load.of(2, Duration.ofMillis(5));

  /** How the hosts are laid out; {@code roundTrip} is in milliseconds between two of them. */
  record Plan(int hosts, double roundTrip, boolean zooKeeperOnHosts) {
    static final Plan USUAL = new Plan(3, 0, false);
  }

  final Network network = new Network();
  final Ensemble ensemble;
  final Sandbox sandbox;
  private final Deque<AutoCloseable> extras = new ArrayDeque<>();
  private Ledger ledger;

  /** Starts nothing. */
  Arena(Plan plan) {
    List<Site> sites =
        IntStream.rangeClosed(1, plan.hosts())
            .mapToObj(
                n ->
                    plan.roundTrip() > 0
                        ? network.addDistantHost(n, plan.roundTrip() / 4)
                        : network.addHost(n))
            .toList();
    ensemble = new Ensemble(plan.zooKeeperOnHosts() ? sites : Ensemble.localSites(network));
    sandbox = new Sandbox(ensemble.connectString());
    for (Site site : sites) {
      sandbox
          .add(site, Releases.underTest())
          .mysqld()
          .addOptions(
              "report-host=" + site.address(),
              "max-connections=1200",
              "innodb-buffer-pool-size=128M",
              "loose-innodb-redo-log-capacity=100M");
    }
  }

  List<Host> hosts() {
    return sandbox.hosts();
  }

  List<Host> except(Host left) {
    return hosts().stream().filter(host -> !host.equals(left)).toList();
  }

  void addOptions(String... lines) {
    hosts().forEach(host -> host.mysqld().addOptions(lines));
  }

  /** Lossless semi-sync on the first server, for a tool that does not set it up itself. */
  void replicateLosslessly() {
    addOptions(
        "plugin-load-add=semisync_source.so",
        "plugin-load-add=semisync_replica.so",
        "rpl-semi-sync-replica-enabled=ON",
        "rpl-semi-sync-source-timeout=1000000000");
    sandbox.startServers();
    sandbox.replicate();
    hosts().get(0).mysqld().execute("SET GLOBAL rpl_semi_sync_source_enabled = ON");
  }

  /** A host for a tool's manager. Partitions part it from the primary, as they do ZooKeeper. */
  Site addManagerHost() {
    return network.addHost(50);
  }

  /** Ends with the run at the latest. */
  Process start(ProcessBuilder command, String log) {
    Process process = Processes.start(command, file(log));
    keep(() -> Processes.kill(process));
    return process;
  }

  Path file(String name) {
    return sandbox.directory().resolve(name);
  }

  <T extends AutoCloseable> T keep(T extra) {
    extras.push(extra);
    return extra;
  }

  /** Begins a new ledger. */
  void startLoad() {
    ledger = sandbox.startLedger(LOAD);
    ledger.awaitWrite();
  }

  Ledger ledger() {
    return ledger;
  }

  /** As in a power cut, their peers hear nothing. */
  void lose(Host... lost) {
    Stream.of(lost).forEach(network::isolate);
    Waiting.inParallel(
        List.of(lost),
        host -> {
          host.kill();
          ensemble.killOn(host.site());
        });
  }

  @Override
  public void close() {
    extras.forEach(extra -> Unchecked.run(extra::close));
    sandbox.close();
    ensemble.close();
    network.close();
  }
}
