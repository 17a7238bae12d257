package dev.baton.agent.mysql;

import dev.baton.policies.observed.Channel;
import dev.baton.policies.observed.Snapshot;
import java.nio.file.Path;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** What {@code release} does to one server. Each step can be repeated. */
public final class Handback {
  private Handback() {}

  /** Before any replica stops acknowledging: a commit would otherwise wait for ever. */
  public static void stopWaiting(Session session) throws SQLException {
    SemiSyncSource.set(session, 0);
    Dialect dialect = session.dialect();
    session.execute(
        "SET GLOBAL "
            + dialect.sourceVariable("timeout")
            + " = DEFAULT, GLOBAL "
            + dialect.sourceVariable("wait_for_replica_count")
            + " = DEFAULT");
  }

  /** False if its boot settings are in an option file on another host. */
  public static boolean undo(Session session, @Nullable Path optionFile) throws SQLException {
    stopWaiting(session);
    Channels.silence(session, false);
    Snapshot server = Snapshots.read(session, false);
    if (server.offline()) {
      // Its rows are not the cluster's, so it must go on booting closed.
      return true;
    }
    Channel channel = server.channel();
    if (server.writable()
        && channel != null
        && server.receiver() == Channel.Receiver.STOPPED
        && !channel.applying()) {
      // A promoted server has kept its channel, which its next boot would now start.
      session.execute("RESET REPLICA ALL FOR CHANNEL ''");
    }
    return BootSettings.undo(session, optionFile);
  }
}
