package dev.baton.agent.mysql;

import dev.baton.agent.Failure;
import dev.baton.agent.binlog.BinlogReader;
import dev.baton.agent.binlog.Transaction;
import dev.baton.policies.recorded.Delivery;
import dev.baton.policies.recorded.Rescue;
import dev.baton.policies.value.BinlogPosition;
import dev.baton.policies.value.GtidSet;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;

/**
 * The session on a replica through which a dead primary's agent ships its log. It holds a named
 * lock, by which the leader can end it and know that it has ended.
 */
public final class Carrier {
  private static final String LOCK = "baton.rescue";

  private final Session session;
  private final Rescue order;

  private Carrier(Session session, Rescue order) {
    this.session = session;
    this.order = order;
  }

  /** The caller must see the order in the latest record after this, and before it ships. */
  public static Carrier lock(Session session, Rescue order) throws SQLException {
    take(session);
    if (!session.incarnation().equals(order.run())) {
      throw new SQLException(order.carrier() + " has restarted");
    }
    return new Carrier(session, order);
  }

  /** For the leader: no rescue that was under way can write after this. */
  static void evict(Session session) throws SQLException {
    take(session);
    session.execute("DO RELEASE_LOCK(?)", LOCK);
  }

  private static void take(Session session) throws SQLException {
    Fencing.kill(session, "ID = IS_USED_LOCK(?)", LOCK);
    if (!session.row("SELECT GET_LOCK(?, 3) AS got", LOCK).flag("got")) {
      throw new SQLException("a rescue is still running there");
    }
  }

  /** Applies, in order, each transaction of these logs that ends after the order's position. */
  public Delivery ship(List<Path> logs) throws SQLException {
    long arrived = arrivedEarlier();
    long ownId = session.serverId();
    GtidSet executed = session.row("SELECT @@global.gtid_executed AS gtids").gtids("gtids");
    long shipped = 0;
    BinlogPosition reached = order.from();
    RowApplier applier = new RowApplier(session);
    // Plain read_only stays, and the leader's Reclaim restores the rest.
    session.execute("SET GLOBAL super_read_only = OFF");
    try (BinlogReader reader = open(logs)) {
      for (Transaction next = reader.next(); next != null; next = reader.next()) {
        if (order.from().reaches(next.end())) {
          continue;
        }
        // After a switchover its position lies before its own last writes, which a receiver drops.
        boolean own = order.carrierEnd() != null && next.serverId() == ownId;
        // After a crash its position is that of a checkpoint, and DDL since then is no obstacle.
        // By position an earlier attempt's transactions may have GTIDs too, and must be counted.
        boolean held =
            order.carrierEnd() == null
                && next.gtid() != null
                && executed.contains(GtidSet.parse(next.gtid()));
        if (own || held) {
          reached = next.end();
          continue;
        }
        if (!RowApplier.canReplay(next)) {
          return new Delivery(
              order.revision(),
              shipped,
              reached,
              "the transaction at "
                  + next.start()
                  + " holds DDL, XA or a statement, and only rows can be shipped");
        }
        if (shipped >= arrived) {
          applier.replay(next);
        }
        shipped++;
        reached = next.end();
      }
      return new Delivery(order.revision(), shipped, reader.position(), null);
    }
  }

  /** With no GTIDs to make a repeat harmless, the carrier's own log says what has arrived. */
  private long arrivedEarlier() throws SQLException {
    BinlogPosition end = order.carrierEnd();
    if (end == null) {
      return 0;
    }
    // Its position would have it fetch these again, should the old primary return.
    Channels.reset(session);
    long count = 0;
    if (!Progress.logEnd(session).equals(end)) {
      try (BinlogReader reader = Dump.of(session.endpoint(), end)) {
        while (reader.next() != null) {
          count++;
        }
      }
    }
    return count;
  }

  /** A replica that has half of a transaction stands inside it, and needs the whole. */
  private BinlogReader open(List<Path> logs) {
    List<Path> rest = logs.stream().dropWhile(log -> !log.endsWith(order.from().file())).toList();
    if (rest.isEmpty()) {
      throw Failure.failed(order.from().file() + " has been purged");
    }
    try (BinlogReader trial = BinlogReader.of(rest, order.from().offset())) {
      trial.next();
      return BinlogReader.of(rest, trial.beganInsideTransaction() ? 0 : order.from().offset());
    }
  }
}
