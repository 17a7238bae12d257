package dev.baton.orchestrator.cli;

import dev.baton.agent.Failure;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.store.ClusterStore;
import dev.baton.orchestrator.Overview;
import dev.baton.policies.leader.World;
import dev.baton.policies.observed.Channel;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.value.NodeName;
import java.util.List;
import picocli.CommandLine.Command;

@Command(name = "resume", description = "End a pause.")
final class ResumeCommand extends ChangeCommand {
  @Override
  int run(HostConfig config, ClusterStore store) {
    World world = Overview.read(config, store).world();
    if (!world.paused()) {
      return done(config.cluster() + " is not paused");
    }
    Snapshot primary = world.reigning();
    for (NodeName node : world.replicas()) {
      Snapshot snapshot = world.snapshot(node);
      // Repair would close what looks like a server promoted by hand.
      if (snapshot != null
          && snapshot.open()
          && snapshot.receiver() == Channel.Receiver.STOPPED
          && (primary == null || !primary.open())) {
        throw Failure.refused(
            node
                + " takes writes, but the record's primary is "
                + world.primary()
                + "; run 'baton init' on "
                + node
                + " to adopt it, or make it read-only");
      }
    }
    if (!agreed(List.of("fail over and repair " + config.cluster() + " again"))) {
      return 0;
    }
    store.resume();
    return done(config.cluster() + " is resumed");
  }
}
