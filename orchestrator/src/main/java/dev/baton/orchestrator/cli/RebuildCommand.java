package dev.baton.orchestrator.cli;

import dev.baton.agent.Failure;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.store.ClusterStore;
import dev.baton.orchestrator.Nodes;
import dev.baton.orchestrator.Rebuild;
import dev.baton.policies.value.NodeName;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "rebuild",
    description = "Replace a replica's data with a clone of another member's, or seed a new node.")
final class RebuildCommand extends ChangeCommand {
  @Parameters(paramLabel = "NODE")
  private NodeName node = NodeCommand.UNSET;

  @Option(
      names = "--from",
      paramLabel = "NODE",
      description = "The member to copy. Default: a replica, else the primary.")
  private @Nullable NodeName from;

  @Option(
      names = "--discard",
      description =
          "Go ahead even if transactions that only this node holds cannot be saved first.")
  private boolean discard;

  @Option(
      names = "--wait",
      paramLabel = "DURATION",
      description = "How long mysqld may take to come back. Default: 30m.")
  private Duration patience = Duration.ofMinutes(30);

  @Mixin private final AdminOption admin = new AdminOption();

  @Override
  int run(HostConfig config, ClusterStore store) throws InterruptedException {
    if (patience.compareTo(Duration.ofSeconds(1)) < 0) {
      throw Failure.usage("--wait must be at least 1s");
    }
    try (Rebuild rebuild = new Rebuild(config, store, node, from, admin.login(config), discard)) {
      boolean member = rebuild.world().members().containsKey(node);
      List<String> plan =
          new ArrayList<>(member ? NodeCommand.leaving(rebuild.world(), node) : List.of());
      plan.addAll(rebuild.plan());
      if (!agreed(plan)) {
        return 0;
      }
      rebuild.apply(patience, Text::progress);
      return done(
          node
              + (member ? " is rebuilt" : " is a member of " + config.cluster())
              + NodeCommand.rejoining(new Nodes(config, store), node)
              + (member ? "" : "; start 'baton daemon' here"));
    }
  }
}
