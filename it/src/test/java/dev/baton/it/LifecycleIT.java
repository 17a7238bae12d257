package dev.baton.it;

import static dev.baton.it.Outcomes.assertEnded;
import static dev.baton.it.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Ledger;
import dev.baton.orchestrator.sandbox.Processes;
import dev.baton.orchestrator.sandbox.Sandbox;
import dev.baton.orchestrator.sandbox.Session;
import dev.baton.orchestrator.sandbox.Site;
import dev.baton.orchestrator.sandbox.Waiting;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** The path of docs/adopting.md, from observing to leaving, under load and with no restart. */
class LifecycleIT {
  @Test
  void observeInitDoctorSwitchoverRelease() {
    try (Sandbox sandbox = new Sandbox()) {
      Site.loopback(3).forEach(site -> sandbox.add(site, Releases.underTest()));
      try {
        walk(sandbox, sandbox.host("db1"), sandbox.host("db2"), sandbox.host("db3"));
      } catch (RuntimeException | AssertionError failure) {
        throw new AssertionError(failure + "\nThe logs are in " + sandbox.keepLogs(), failure);
      }
    }
  }

  private static void walk(Sandbox sandbox, Host first, Host second, Host third) {
    sandbox.startServers();
    sandbox.replicate();
    Ledger ledger = sandbox.startLedger(Cluster.LOAD);
    List<Session> witnesses =
        sandbox.hosts().stream().map(host -> host.mysqld().session()).toList();

    observe(sandbox, first, third);
    sandbox.startBaton();
    eventually(() -> assertEnded(third.baton("doctor"), 0, "db1, db2, db3: nothing unsafe"));
    first.run("switchover", "--to", "db2", "--yes");
    assertThat(ledger.awaitWrite()).isEqualTo("db2");
    sandbox.awaitHealthy();
    // As the result asks on 5.7, where each host has an option file. Elsewhere it changes nothing.
    assertEnded(third.baton("release", "--yes"), 0, "shop is released");
    Waiting.inParallel(List.of(first, second), host -> host.run("release", "--yes"));

    assertThat(witnesses)
        .allSatisfy(older -> assertThat(older.column("SELECT 1")).containsExactly("1"));
    assertThat(Servers.channel(second)).as("a channel that its next boot would start").isEmpty();
    for (Host host : sandbox.hosts()) {
      assertThat(Servers.variable(host, "rpl_semi_sync_%_timeout")).isEqualTo("10000");
    }
    plainReplicationWorks(sandbox, ledger, second, List.of(first, third));
  }

  private static void observe(Sandbox sandbox, Host primary, Host replica) {
    List<Object> before = Servers.fingerprint(sandbox.hosts());
    Function<Host, Path> log = host -> host.daemonLog().resolveSibling("observer.log");
    List<Process> observers =
        sandbox.hosts().stream()
            .map(
                host ->
                    Processes.start(
                        host.command("daemon", "--observe", "--admin-user", "root"),
                        log.apply(host)))
            .toList();
    assertEnded(replica.baton("doctor", "--admin-user", "root"), 0, "db3: nothing unsafe");
    eventually(
        () ->
            assertThat(log.apply(replica))
                .content()
                .contains(
                    "db1 is the primary of db1, db2, db3",
                    "if db1 died now, Baton would promote",
                    "would make db2 super_read_only"));
    primary.mysqld().freeze();
    eventually(
        () ->
            assertThat(log.apply(replica)).content().contains("db1 is lost; Baton would promote"));
    primary.mysqld().thaw();
    observers.forEach(observer -> Processes.signal(observer, "TERM"));
    assertThat(Servers.fingerprint(sandbox.hosts())).isEqualTo(before);
  }

  /** With the daemons still up, writes need no replica, and servers come back by themselves. */
  private static void plainReplicationWorks(
      Sandbox sandbox, Ledger ledger, Host primary, List<Host> replicas) {
    replicas.forEach(replica -> replica.mysqld().execute("STOP REPLICA"));
    assertThat(ledger.awaitWrite()).isEqualTo(primary.name());
    ledger.close();
    assertThat(ledger.lostOn(primary)).isEmpty();
    assertThat(ledger.acknowledgements().overlapping()).isEmpty();
    Waiting.inParallel(
        sandbox.hosts(),
        host -> {
          host.mysqld().kill();
          host.mysqld().start();
        });
    assertThat(primary.mysqld().isWritable()).isTrue();
    for (Host replica : replicas) {
      eventually(() -> assertThat(ledger.lostOn(replica)).isEmpty());
    }
  }
}
