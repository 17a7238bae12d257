package dev.baton.agent.mysql;

import dev.baton.policies.command.Command;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.value.BinlogPosition;
import dev.baton.policies.value.NodeName;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Takes the driver and the server through what a promotion asks of them, changing nothing. */
public final class WarmUp {
  private static final int ROUNDS = 100;
  private static final int FIRST_POOL = 16;
  private static final int READ_MILLIS = 2_000;

  private WarmUp() {}

  /** Ends by cutting the connection, since the first sign of a crash is that very exception. */
  public static void run(Session session) throws SQLException {
    // Loads the classes that the first order would test for, one by one.
    Class<?>[] unused = Command.class.getPermittedSubclasses();
    Snapshots.receiverProgress(session);
    for (int i = 0; i < ROUNDS; i++) {
      Snapshot snapshot = Snapshots.read(session, false);
      LockedLine.drain(
          session,
          new Command.Drain(
              snapshot.executed(), 1, snapshot.log() == null ? null : new BinlogPosition("", 0)));
    }
    try {
      session.execute("SIGNAL SQLSTATE 'HY000'");
    } catch (SQLException asForAHeartbeatInThePause) {
      session.sever();
    }
    session.execute("DO 0");
  }

  public static Set<String> logins(Session session) throws SQLException {
    return session.rows(Surveys.LOGINS).stream()
        .map(row -> row.text("login"))
        .collect(Collectors.toSet());
  }

  /**
   * An account's first login hashes its password thousands of times and takes two more round trips.
   * The first commit of a new primary would wait for that of its acker.
   */
  public static void cacheLogin(Endpoint endpoint, NodeName replica) throws SQLException {
    Session.open(endpoint.asReplica(replica)).close();
  }

  /**
   * InnoDB starts with 16 transaction objects. The session that needs one more builds thousands,
   * and every other new session waits for it. On a quiet replica that would be just after it opens.
   */
  public static void fillTransactionPool(Endpoint endpoint) throws SQLException {
    List<Session> sessions = new ArrayList<>();
    try {
      while (sessions.size() <= FIRST_POOL) {
        Session session = Session.open(endpoint);
        sessions.add(session);
        List<List<Row>> results =
            session
                .within(READ_MILLIS)
                .batch(
                    "SELECT @@max_connections AS most, MAX(term) FROM baton.heartbeat;"
                        + Snapshots.counters("Threads_connected"));
        // No client may be turned away for this.
        if (Row.ofStatus(results.get(1)).number("Threads_connected") * 2
            > results.get(0).get(0).number("most")) {
          return;
        }
      }
    } finally {
      sessions.forEach(Session::close);
    }
  }
}
