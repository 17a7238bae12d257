package dev.baton.it;

import static dev.baton.it.Servers.endOfLog;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.agent.binlog.BinlogReader;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.mysql.Endpoint;
import dev.baton.agent.mysql.LockedLine;
import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Ledger;
import dev.baton.orchestrator.sandbox.Sandbox;
import dev.baton.orchestrator.sandbox.Site;
import dev.baton.policies.command.Answer;
import dev.baton.policies.command.Command;
import dev.baton.policies.command.Order;
import dev.baton.policies.observed.Finding;
import dev.baton.policies.observed.Trail;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.value.BinlogPosition;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

/**
 * A parallel applier logs some statements ahead of their turn, even when told to keep the order.
 */
class CommitOrderIT {
  private static final String NO_CHANGE = "CREATE TABLE IF NOT EXISTS shop.orders (id INT)";

  @Test
  void aReplicaIsPlacedThoughItsLogIsInAnotherOrder() {
    try (Sandbox sandbox = new Sandbox()) {
      Site.loopback(2).forEach(site -> sandbox.add(site, Releases.of("8.4")));
      sandbox.withoutGtids();
      Cluster.start(sandbox);
      Host source = sandbox.hosts().get(0);
      Host replica = sandbox.hosts().get(1);
      Servers.awaitReplicated(source, List.of(replica));
      // No heartbeat from here on, so all that follows has to be compared.
      sandbox.hosts().forEach(Host::killDaemon);
      try (Ledger unused = sandbox.startLedger(Ledger.Load.of(4, Duration.ofMillis(1)))) {
        source.mysqld().execute(Collections.nCopies(1_000, NO_CHANGE).toArray(String[]::new));
      }
      source.mysqld().execute("INSERT INTO shop.orders VALUES (0)");
      Patience.eventually(
          () -> assertThat(replica.mysqld().column("SELECT id FROM shop.orders")).contains("0"));
      assertThat(commitTimes(replica)).as("the order of commits").isNotEqualTo(commitTimes(source));
      assertThat(commitTimes(replica)).hasSameSizeAs(commitTimes(source));

      assertThat(locate(replica, source)).isEqualTo(endOfLog(source));
      assertThat(locate(source, replica)).isEqualTo(endOfLog(replica));
    }
  }

  private static BinlogPosition locate(Host node, Host source) {
    HostConfig config = HostConfig.read(node.configFile());
    Member member = HostConfig.read(source.configFile()).member();
    Command locate = new Command.Locate(member, 1, Trail.EMPTY, Trail.EMPTY, null);
    try (LockedLine line = new LockedLine(Endpoint.of(config, config.member()), () -> {})) {
      line.send(Order.READ).join();
      Answer answer = line.send(new Order(List.of(locate), false)).join();
      assertThat(answer.finding()).as("%s", answer.failure()).isInstanceOf(Finding.Match.class);
      Finding.Match match = (Finding.Match) answer.finding();
      assertThat(match.extra()).isNull();
      return match.position();
    }
  }

  private static List<Long> commitTimes(Host host) {
    List<Long> times = new ArrayList<>();
    try (BinlogReader reader =
        BinlogReader.of(host.mysqld().data().resolve(endOfLog(host).file()))) {
      reader.forEach(transaction -> times.add(transaction.originalCommitMicros()));
    }
    return times;
  }
}
