package dev.baton.orchestrator.cli;

import dev.baton.agent.Failure;
import dev.baton.agent.Threads;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.store.ClusterStore;
import dev.baton.orchestrator.Overview;
import dev.baton.orchestrator.Status;
import dev.baton.policies.value.Durations;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "status",
    description = "Show the topology, the lag, and what would happen if the primary died now.")
final class StatusCommand extends ClusterCommand {
  private static final String CLEAR_SCREEN = "\033[H\033[2J";
  private static final long WATCH_MILLIS = 1_000;

  @Option(names = "--watch", description = "Show it again every second, until interrupted.")
  private boolean watch;

  @Override
  int run(HostConfig config, ClusterStore store) throws InterruptedException {
    Status status = Status.of(config.cluster(), Overview.read(config, store));
    long readAt = Threads.uptime();
    show(status);
    while (watch && !System.out.checkError()) {
      Thread.sleep(WATCH_MILLIS);
      try {
        status = Status.of(config.cluster(), Overview.read(config, store));
        readAt = Threads.uptime();
        show(status);
      } catch (Failure failure) {
        // An outage is when it is watched most.
        Text.progress(
            "The above is "
                + Durations.format(Threads.uptime() - readAt)
                + " old: "
                + failure.getMessage());
      }
    }
    return status.healthy() ? 0 : Failure.FAILED;
  }

  private void show(Status status) {
    if (json) {
      Text.json(status);
      return;
    }
    if (watch && Text.terminal() != null) {
      System.out.print(CLEAR_SCREEN);
    }
    StatusPage.print(status);
  }
}
