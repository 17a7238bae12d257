package dev.baton.it;

import static dev.baton.it.Servers.endOfLog;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.agent.binlog.BinlogReader;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.mysql.Endpoint;
import dev.baton.agent.mysql.Heartbeats;
import dev.baton.agent.mysql.LockedLine;
import dev.baton.agent.mysql.Session;
import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Ledger;
import dev.baton.orchestrator.sandbox.Sandbox;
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
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

/**
 * A parallel applier logs some statements ahead of their turn, even when told to keep the order.
 */
class CommitOrderIT {
  private static final String NO_CHANGE = "CREATE TABLE IF NOT EXISTS shop.orders (id INT)";
  private static final String BEATS = "SELECT term, slot, beats FROM baton.heartbeat";

  @Test
  void aReplicaIsPlacedThoughItsLogIsInAnotherOrder() {
    try (Sandbox sandbox = new Sandbox()) {
      Cluster.startPairByPosition(sandbox);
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

  /** Placed right after the heartbeat, the replica would make the write a second time. */
  @Test
  void aWriteThatOvertookTheHeartbeatIsFoundInTheFileBefore() throws Exception {
    try (Sandbox sandbox = new Sandbox()) {
      Cluster.startPairByPosition(sandbox);
      Host source = sandbox.hosts().get(0);
      Host replica = sandbox.hosts().get(1);
      source.mysqld().execute("CREATE TABLE shop.plain (n INT) ENGINE = MyISAM");
      Servers.awaitReplicated(source, List.of(replica));
      sandbox.hosts().forEach(Host::killDaemon);
      source.mysqld().execute("INSERT INTO shop.orders VALUES (0)");
      Patience.eventually(
          () -> assertThat(replica.mysqld().column("SELECT id FROM shop.orders")).contains("0"));

      try (var holder = replica.mysqld().session()) {
        holder.execute("SET GLOBAL super_read_only = OFF", "BEGIN");
        holder.rows("SELECT * FROM baton.heartbeat FOR UPDATE");
        writeBesideAHeartbeat(source, replica, "INSERT INTO shop.plain VALUES (1)");
        Patience.eventually(
            () -> assertThat(replica.mysqld().column("SELECT n FROM shop.plain")).hasSize(1));
        replica.mysqld().execute("FLUSH LOCAL BINARY LOGS");
      }
      Patience.eventually(
          () -> assertThat(replica.mysqld().rows(BEATS)).isEqualTo(source.mysqld().rows(BEATS)));

      assertThat(locate(replica, source)).isEqualTo(endOfLog(source));
      assertThat(locate(source, replica)).isEqualTo(endOfLog(replica));
    }
  }

  /** Both wait for one acknowledgement, so an applier may run them side by side. */
  private static void writeBesideAHeartbeat(Host source, Host replica, String write)
      throws Exception {
    long term = Long.parseLong(source.mysqld().value("SELECT MAX(term) FROM baton.heartbeat"));
    HostConfig config = HostConfig.read(source.configFile());
    try (Session session = Session.open(Endpoint.of(config, config.member()))) {
      FutureTask<Void> beat =
          new FutureTask<>(
              () -> {
                Heartbeats.beat(session, term);
                return null;
              });
      FutureTask<Void> client = new FutureTask<>(() -> source.mysqld().execute(write), null);
      replica.mysqld().freeze();
      try {
        for (FutureTask<Void> task : List.of(beat, client)) {
          BinlogPosition before = endOfLog(source);
          new Thread(task).start();
          Patience.eventually(() -> assertThat(endOfLog(source)).isNotEqualTo(before));
          Servers.awaitCommitsWaiting(source);
        }
      } finally {
        replica.mysqld().thaw();
      }
      beat.get();
      client.get();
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
