package dev.baton.orchestrator.cli;

import dev.baton.agent.Failure;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.mysql.Endpoint;
import dev.baton.agent.mysql.Errors;
import dev.baton.agent.mysql.Fencing;
import dev.baton.agent.mysql.Line;
import dev.baton.agent.mysql.Snapshots;
import dev.baton.agent.store.ClusterStore;
import dev.baton.orchestrator.Overview;
import java.sql.SQLException;
import java.util.List;
import picocli.CommandLine.Command;

/** A clean shutdown says OK to commits that no replica has, so it must find no client waiting. */
@Command(
    name = "before-stop",
    description =
        "Make this host's MySQL safe to stop: if it takes writes, switch over, or else fence it.")
final class BeforeStopCommand extends ChangeCommand {
  private static final long CALL_MILLIS = 5_000;

  @Override
  int run(HostConfig config, ClusterStore store) throws InterruptedException {
    Endpoint endpoint = Endpoint.of(config, config.member());
    try (Line line = new Line("before-stop", endpoint);
        Line second = new Line("fence", endpoint)) {
      if (!isOpen(line)) {
        return done(config.node() + " takes no writes and can be stopped");
      }
      if (!agreed(
          List.of(
              "switch over from " + config.node() + " to the best candidate",
              "if that fails, fence " + config.node() + ", which stops all writes"))) {
        return 0;
      }
      handOver(config, store);
      if (!isOpen(line)) {
        return done(config.node() + " has stopped taking writes and can be stopped");
      }
      line.run(CALL_MILLIS, session -> Fencing.closeOwn(session, second));
      return done(config.node() + " is fenced; stop it now, before the leader reopens it");
    } catch (SQLException error) {
      if (Errors.isRefused(error)) {
        return done("MySQL at " + endpoint.place() + " is not running");
      }
      throw Errors.failure(endpoint, error);
    }
  }

  private static boolean isOpen(Line line) throws SQLException, InterruptedException {
    return line.call(CALL_MILLIS, session -> Snapshots.read(session, false)).open();
  }

  private static void handOver(HostConfig config, ClusterStore store) throws InterruptedException {
    try {
      // A writable server that is not the primary must not move the real one.
      if (Overview.requireRecord(config, store.read()).primary().equals(config.node())) {
        Text.progress(new SwitchoverCommand().unattended(config, store).summary());
      }
    } catch (Failure failure) {
      Text.progress("no switchover: " + failure.getMessage());
    }
  }
}
