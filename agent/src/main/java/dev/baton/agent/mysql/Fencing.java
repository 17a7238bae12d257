package dev.baton.agent.mysql;

import io.github.resilience4j.retry.Retry;
import io.github.resilience4j.retry.RetryConfig;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;

/** Closes a server to writes without telling any waiting commit that it succeeded. */
public final class Fencing {
  private static final long LOGIN_MILLIS = 3_000;
  private static final int LOCK_SECONDS = 6;
  private static final int OWN_LOCK_SECONDS = 86_400;

  private static final Retry BRIEFLY =
      Retry.of(
          "fencing",
          RetryConfig.<Boolean>custom()
              .maxAttempts(500)
              .waitDuration(Duration.ofMillis(2))
              .retryOnResult(met -> !met)
              .retryOnException(error -> false)
              .build());

  private static final String PENDING_LOCK = "INFO LIKE 'FLUSH TABLES WITH READ LOCK%'";

  private static final String CLIENTS =
      "USER NOT IN ('system user', 'event_scheduler', ?) AND COMMAND NOT LIKE 'Binlog Dump%'";

  private record Lock(long session, Future<?> readOnly) {}

  private Fencing() {}

  /**
   * An agent's fence. Semi-sync stays on, so commits that wait for it go on waiting, and read-only
   * mode stays pending behind them on {@code second}. Gives that session's id.
   */
  public static long closeOwn(Session session, Line second) throws SQLException {
    return closeBehindLock(session, second, OWN_LOCK_SECONDS).session();
  }

  /** A pending lock outlives its connection. */
  public static void withdraw(Session session, long id) throws SQLException {
    kill(session, "ID = ? AND " + PENDING_LOCK, id);
  }

  /** Before a fenced server opens: its writers would queue behind any lock still pending. */
  static void withdrawAll(Session session) throws SQLException {
    kill(session, "USER = ? AND " + PENDING_LOCK, session.endpoint().user());
  }

  /** The leader's fence, which also releases the waiting commits once their clients are gone. */
  static void fence(Session session) throws SQLException {
    try (Line second = new Line("fence", session.endpoint())) {
      Future<?> readOnly = closeBehindLock(session, second, LOCK_SECONDS).readOnly();
      if (readOnly.isDone()) {
        // If it has failed, nothing holds back a new privileged writer.
        readOnly.get();
      }
      SemiSyncSource.set(session, 0);
      readOnly.get();
    } catch (ExecutionException | InterruptedException error) {
      throw Line.asSql(error);
    }
  }

  /** Offline mode spares privileged sessions; the pending lock holds back their writes. */
  private static Lock closeBehindLock(Session session, Line second, int seconds)
      throws SQLException {
    session.execute("SET GLOBAL offline_mode = ON");
    try {
      long id = second.call(LOGIN_MILLIS, Session::id);
      // By itself the SET takes the lock twice, and a privileged write slips in between. Offline
      // mode comes again last: should this land after a reopening, the leader then reopens anew.
      Future<?> readOnly =
          second.submit(
              (seconds + 1) * 1_000L,
              other ->
                  other.batch(
                      "SET lock_wait_timeout = ?; FLUSH TABLES WITH READ LOCK;"
                          + " SET GLOBAL super_read_only = ON, GLOBAL offline_mode = ON; UNLOCK TABLES",
                      seconds));
      await(
          () -> readOnly.isDone() || waitsForLock(session, id),
          "the read lock did not start to wait");
      closeSessions(session);
      return new Lock(id, readOnly);
    } catch (InterruptedException error) {
      throw Line.asSql(error);
    }
  }

  private static void await(Callable<Boolean> condition, String otherwise) throws SQLException {
    if (!holdsSoon(condition)) {
      throw new SQLException(otherwise);
    }
  }

  private static boolean holdsSoon(Callable<Boolean> condition) throws SQLException {
    try {
      return BRIEFLY.executeCallable(condition);
    } catch (Exception error) {
      throw Line.asSql(error);
    }
  }

  private static boolean waitsForLock(Session session, long id) throws SQLException {
    return !session
        .rows(
            "SELECT 1 FROM information_schema.PROCESSLIST WHERE ID = ? AND STATE LIKE 'Waiting for %'",
            id)
        .isEmpty();
  }

  static void makeReadOnly(Session session, long millis) throws SQLException {
    List<List<Row>> xa =
        session.batch(
            "SET lock_wait_timeout = ?; SET GLOBAL super_read_only = ON; XA RECOVER;"
                + Snapshots.counters("Com_xa_start"),
            (millis + 999) / 1_000);
    // XA PREPARE passes read-only mode too, so any session here may hold a write that can commit.
    if (!xa.get(0).isEmpty() || Row.ofStatus(xa.get(1)).number("Com_xa_start") > 0) {
      session.execute("SET GLOBAL offline_mode = ON");
      closeSessions(session);
      // An XA COMMIT that had already begun still lands, and must be in the final set.
      await(
          () ->
              session
                  .rows(
                      "SELECT 1 FROM information_schema.PROCESSLIST WHERE COMMAND = 'Killed' AND INFO IS NOT NULL")
                  .isEmpty(),
          "a killed session is still running");
    }
  }

  static void closeSessions(Session session) throws SQLException {
    kill(session, CLIENTS, session.endpoint().user());
  }

  static void closeAndAwaitSessions(Session session) throws SQLException {
    killAndAwait(session, CLIENTS, session.endpoint().user());
  }

  /** Gives the sessions a second or so to end. */
  static void killAndAwait(Session session, String condition, Object... values)
      throws SQLException {
    for (Row row : kill(session, condition, values)) {
      holdsSoon(
          () ->
              session
                  .rows(
                      "SELECT 1 FROM information_schema.PROCESSLIST WHERE ID = ?", row.number("id"))
                  .isEmpty());
    }
  }

  static List<Row> kill(Session session, String condition, Object... values) throws SQLException {
    List<Row> victims =
        session.rows(
            "SELECT ID AS id FROM information_schema.PROCESSLIST WHERE " + condition, values);
    for (Row row : victims) {
      try {
        session.execute("KILL CONNECTION " + row.number("id"));
      } catch (SQLException error) {
        if (error.getErrorCode() != Errors.NO_SUCH_THREAD) {
          throw error;
        }
      }
    }
    return victims;
  }
}
