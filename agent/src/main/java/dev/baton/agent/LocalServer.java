package dev.baton.agent;

import dev.baton.agent.mysql.Endpoint;
import dev.baton.agent.mysql.Errors;
import dev.baton.agent.mysql.Line;
import dev.baton.agent.mysql.ServerFiles;
import dev.baton.agent.mysql.Snapshots;
import dev.baton.agent.mysql.WarmUp;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.observed.Trail;
import dev.baton.policies.recorded.Ending;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads this host's server about once a second, and keeps what was last learnt of it. */
final class LocalServer implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(LocalServer.class);
  private static final long READ_MILLIS = 2_000;

  /** Exactly one of the two is there. */
  record Reading(@Nullable Snapshot snapshot, @Nullable String trouble) {}

  private final Line line;
  private final BooleanSupplier reigns;
  private final Signal changed;
  private volatile Reading reading = new Reading(null, "not read yet");
  private volatile Trail trail = Trail.EMPTY;
  private volatile @Nullable Mysqld mysqld;
  private volatile @Nullable Ending earlierEnding;
  private volatile @Nullable String blindness;

  /**
   * {@code changed} is raised when there is something new to report at once. It is surveyed only
   * while it {@code reigns}, since no command looks at a replica's survey.
   */
  LocalServer(Endpoint endpoint, BooleanSupplier reigns, Signal changed) {
    this.reigns = reigns;
    this.line = new Line("local", endpoint);
    this.changed = changed;
  }

  Reading reading() {
    return reading;
  }

  @Nullable Mysqld mysqld() {
    return mysqld;
  }

  /** Why the process cannot be watched, or null if it can. */
  @Nullable String blindness() {
    return blindness;
  }

  /** The latest ending, which still matters after a restart. */
  @Nullable Ending ending() {
    Mysqld process = mysqld;
    Ending ending = process == null ? null : process.ending();
    return ending != null ? ending : earlierEnding;
  }

  void read() throws InterruptedException {
    try {
      Snapshot snapshot =
          line.call(READ_MILLIS, session -> Snapshots.read(session, reigns.getAsBoolean()));
      Mysqld process = mysqld;
      if (process != null && process.incarnation().equals(snapshot.incarnation())) {
        process.answered();
      } else {
        watch(line.call(READ_MILLIS, ServerFiles::read));
      }
      if (reading.snapshot() == null) {
        LOG.info("MySQL at {} answers", line.endpoint().place());
      }
      trail = trail.passing(snapshot);
      reading = new Reading(snapshot.with(trail), null);
    } catch (SQLException error) {
      failed(error);
    }
  }

  /** The replicas' logins that it admits. */
  Set<String> logins() throws SQLException, InterruptedException {
    return line.call(READ_MILLIS, WarmUp::logins);
  }

  private void watch(ServerFiles files) {
    look(false);
    earlierEnding = ending();
    try {
      mysqld = new Mysqld(files);
      blindness = null;
    } catch (IOException error) {
      mysqld = null;
      blindness =
          "its daemon cannot tell a crash from a shutdown ("
              + Failure.rootCause(error)
              + "); let it read mysqld's pid file and binary logs";
    }
  }

  /** Any connection to this server may be the first to learn that it is gone. */
  void failed(SQLException error) {
    look(Errors.isRefused(error));
    String trouble = Errors.explain(line.endpoint(), error);
    boolean news = reading.snapshot() != null;
    reading = new Reading(null, trouble);
    if (news) {
      changed.raise();
      LOG.warn("{}", trouble);
    }
  }

  void look(boolean portRefuses) {
    Mysqld process = mysqld;
    if (process != null && process.look(portRefuses)) {
      changed.raise();
    }
  }

  @Override
  public void close() {
    line.close();
  }
}
