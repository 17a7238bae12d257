package dev.baton.orchestrator.cli;

import dev.baton.agent.Failure;
import dev.baton.agent.config.HostConfig;
import dev.baton.orchestrator.http.Token;
import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Ledger;
import dev.baton.orchestrator.sandbox.MysqlRelease;
import dev.baton.orchestrator.sandbox.Sandbox;
import dev.baton.orchestrator.sandbox.Session;
import dev.baton.orchestrator.sandbox.Site;
import dev.baton.orchestrator.sandbox.Waiting;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** A switchover and a crash under load, on a cluster that exists only for this. */
@Command(
    name = "demo",
    description = "Show a switchover and a failover on three real servers on this machine.")
public final class DemoCommand implements Callable<Integer> {
  private static final Ledger.Load LOAD = Ledger.Load.of(2, Duration.ofMillis(5));
  private static final Duration STEADY = Duration.ofSeconds(1);

  @Option(
      names = "--mysql",
      paramLabel = "VERSION|DIR",
      description =
          "A version such as 8.4, or the directory of an installation. Default: $BATON_MYSQL,"
              + " else the mysqld on the PATH, else 8.4 from conda-forge.")
  private @Nullable String mysql;

  @Option(names = "--no-gtid", description = "Replicate by binlog position.")
  private boolean noGtid;

  @Option(names = "--keep", description = "Then leave the cluster up, until Ctrl-C.")
  private boolean keep;

  @Spec private @Nullable CommandSpec spec;

  @Override
  public Integer call() throws InterruptedException {
    MysqlRelease release = MysqlRelease.find(mysql, this::say);
    try (Sandbox sandbox = new Sandbox()) {
      try {
        build(sandbox, release);
        show(sandbox);
        if (keep) {
          stayUp(sandbox);
        }
        return 0;
      } catch (Failure | Session.Refusal | IllegalStateException | UncheckedIOException failed) {
        throw Failure.failed(failed.getMessage() + " (logs: " + sandbox.keepLogs() + ")");
      }
    }
  }

  private void build(Sandbox sandbox, MysqlRelease release) {
    say("Starting ZooKeeper and three MySQL " + release.version() + " servers on loopback");
    Site.loopback(3).forEach(site -> sandbox.add(site, release));
    if (noGtid) {
      sandbox.withoutGtids();
    }
    sandbox.startServers();
    sandbox.replicate();
    say("Running 'baton init' and 'baton daemon' for each");
    say("\n" + sandbox.startBaton());
  }

  private void show(Sandbox sandbox) throws InterruptedException {
    Ledger ledger = sandbox.startLedger(LOAD);
    say("Clients now write to whichever server lets them");
    measure(ledger, "Switchover", primary -> sandbox.host(primary).run("switchover", "--yes"));
    sandbox.awaitHealthy();
    Host primary =
        sandbox.host(measure(ledger, "Crash (kill -9)", old -> sandbox.host(old).mysqld().kill()));
    ledger.close();

    int lost = ledger.lostOn(primary).size();
    int overlapping = ledger.acknowledgements().overlapping().size();
    say(
        "\n%d writes acknowledged, %d writes lost, %d taken while another server took writes"
            .formatted(ledger.acknowledgements().all().size(), lost, overlapping));
    if (lost > 0 || overlapping > 0) {
      throw Failure.failed("Baton broke its promise");
    }
    rejoin(sandbox, primary);
  }

  /** Only mysqld is started again; Baton does the rest. */
  private void rejoin(Sandbox sandbox, Host primary) {
    Host killed =
        sandbox.hosts().stream().filter(host -> !host.mysqld().isRunning()).findAny().orElseThrow();
    say("\nStarting the mysqld of " + killed + " again");
    killed.mysqld().start();
    sandbox.awaitHealthy();
    say(killed + " is a replica again, with no rebuild. 'baton salvage list' says:");
    say(primary.run("salvage", "list"));
    Waiting.until(
        "the three checksums are equal",
        () -> sandbox.hosts().stream().map(DemoCommand::checksum).distinct().count() == 1);
    say(
        sandbox.hosts().stream()
            .map(host -> host + " " + checksum(host))
            .collect(Collectors.joining(", ", "Checksums: ", "; all three are equal")));
  }

  private static String checksum(Host host) {
    return String.valueOf(host.mysqld().rows("CHECKSUM TABLE shop.orders").get(0).get("Checksum"));
  }

  /** Does something to the primary, prints the pause that clients saw, and names its successor. */
  private String measure(Ledger ledger, String title, Consumer<String> event)
      throws InterruptedException {
    String old = ledger.awaitWrite();
    Thread.sleep(STEADY.toMillis());
    long began = System.nanoTime();
    event.accept(old);
    String next = ledger.awaitWrite();
    Thread.sleep(STEADY.toMillis());
    Duration pause = ledger.acknowledgements().longestGap(began, System.nanoTime());
    say("%-16s %s -> %s, writes paused for %d ms".formatted(title, old, next, pause.toMillis()));
    return next;
  }

  private void stayUp(Sandbox sandbox) throws InterruptedException {
    Host primary =
        sandbox.hosts().stream().filter(host -> host.mysqld().isWritable()).findAny().orElseThrow();
    say("\n" + sandbox.awaitHealthy());
    HostConfig config = HostConfig.read(primary.configFile());
    say("The dashboard: " + config.http().url() + "/#token=" + new Token(config).read());
    say("The cluster stays up until Ctrl-C. In another terminal:");
    say("  export BATON_CONFIG=" + primary.configFile());
    say("  " + System.getProperty("baton.launcher") + " status");
    say(
        "  %s -u root -S %s shop"
            .formatted(primary.mysqld().release().client(), primary.mysqld().socket()));
    Thread.currentThread().join();
  }

  private void say(String line) {
    Objects.requireNonNull(spec).commandLine().getOut().println(line);
  }
}
