package dev.baton.orchestrator.cli;

import dev.baton.agent.Failure;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.store.ClusterStore;
import dev.baton.orchestrator.Overview;
import dev.baton.policies.recorded.Pause;
import dev.baton.policies.value.Durations;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "pause",
    description = "Keep Baton's hands off the cluster: no failover and no repair.")
final class PauseCommand extends ChangeCommand {
  private static final int LONGEST_REASON = 500;

  @Option(
      names = "--for",
      paramLabel = "DURATION",
      description = "Resume by itself after this long.")
  private @Nullable Duration length;

  @Option(names = "--reason", paramLabel = "TEXT", description = "Shown by 'baton status'.")
  private String reason = "";

  @Override
  int run(HostConfig config, ClusterStore store) {
    if (reason.length() > LONGEST_REASON) {
      throw Failure.usage("--reason takes at most " + LONGEST_REASON + " characters");
    }
    if (length != null && length.isZero()) {
      throw Failure.usage("--for must be longer than zero");
    }
    Overview.requireRecord(config, store.read());
    String until =
        length == null ? "until 'baton resume'" : "for " + Durations.format(length.toMillis());
    if (!agreed(List.of("stop failing over and repairing " + config.cluster() + " " + until))) {
      return 0;
    }
    long now = System.currentTimeMillis();
    Pause pause = new Pause(reason, length == null ? null : now + length.toMillis());
    store.pause(pause);
    return done(config.cluster() + " is " + pause.describe(now));
  }
}
