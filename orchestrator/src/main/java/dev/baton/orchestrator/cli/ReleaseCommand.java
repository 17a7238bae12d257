package dev.baton.orchestrator.cli;

import dev.baton.agent.config.HostConfig;
import dev.baton.agent.store.ClusterStore;
import dev.baton.orchestrator.Release;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Spelling;
import java.util.List;
import picocli.CommandLine.Command;

@Command(
    name = "release",
    description = "Stop managing the cluster, and leave plain, working replication behind.")
final class ReleaseCommand extends ChangeCommand {
  @Override
  int run(HostConfig config, ClusterStore store) throws InterruptedException {
    Release release = new Release(config, store);
    if (!agreed(release.plan())) {
      return 0;
    }
    List<NodeName> left = release.apply();
    return done(
        config.cluster()
            + " is released; stop 'baton daemon' on each host"
            + (left.isEmpty()
                ? ""
                : ", and run 'baton release' on "
                    + Spelling.list(left)
                    + " too, for the option file of MySQL 5.7"));
  }
}
