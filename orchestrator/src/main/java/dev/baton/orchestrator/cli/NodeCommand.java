package dev.baton.orchestrator.cli;

import dev.baton.agent.Failure;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.store.ClusterStore;
import dev.baton.orchestrator.Nodes;
import dev.baton.policies.leader.NodeChanges;
import dev.baton.policies.leader.World;
import dev.baton.policies.recorded.NodeChange.Action;
import dev.baton.policies.value.NodeName;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "node",
    description = "Work on one node.",
    synopsisSubcommandLabel = "COMMAND",
    subcommands = {
      NodeCommand.Maintenance.class,
      RebuildCommand.class,
      VerifyCommand.class,
      NodeCommand.Remove.class
    })
final class NodeCommand {
  static final NodeName UNSET = new NodeName("unset");

  private NodeCommand() {}

  /** The steps that begin any time out of service, and what the cluster gives up for it. */
  static List<String> leaving(World world, NodeName node) {
    List<String> steps = new ArrayList<>();
    if (world.quorum().ackers().containsKey(node)) {
      steps.add("take " + node + " out of the ackers, once others hold all that it acknowledged");
    }
    int others = NodeChanges.otherAckers(world, node);
    int wanted = world.settings().waitCount();
    if (others < wanted) {
      steps.add("go on with " + others + " of the " + wanted + " copies wanted off the primary");
    } else if (others == wanted
        && wanted > 0
        && !world.keepsWritingAlone()
        && world.quorum().wants(node)) {
      steps.add("go on with no replica to spare: a failover would wait, for want of an acker");
    }
    return steps;
  }

  static String rejoining(Nodes nodes, NodeName node) {
    return nodes.rejoins(node) ? "" : ", but is not attached yet; 'baton status' says why";
  }

  @Command(name = "maintenance", description = "Take a replica out of service, or put it back.")
  static final class Maintenance extends ChangeCommand {
    @Parameters(index = "0", paramLabel = "NODE")
    private NodeName node = UNSET;

    @Parameters(index = "1", paramLabel = "on|off")
    private String state = "";

    @Override
    int run(HostConfig config, ClusterStore store) throws InterruptedException {
      if (!state.matches("(?i)on|off")) {
        throw Failure.usage("'" + state + "' is neither on nor off");
      }
      boolean on = state.equalsIgnoreCase("on");
      Nodes nodes = new Nodes(config, store);
      World world = nodes.check(node, on ? Action.MAINTAIN : Action.RETURN);
      if (!on && !world.record().marks(node).onLeave()) {
        return done(node + " is not in maintenance");
      }
      List<String> plan = new ArrayList<>(on ? leaving(world, node) : List.of());
      plan.add(
          on
              ? "leave "
                  + node
                  + " alone: no repair, no promotion, and no reads from a load balancer"
              : "make " + node + " read-only, start its replication, and let it serve again");
      if (!agreed(plan)) {
        return 0;
      }
      nodes.maintenance(node, on);
      return done(
          node + (on ? " is in maintenance" : " is back in service" + rejoining(nodes, node)));
    }
  }

  @Command(name = "remove", description = "Take a replica out of the cluster for good.")
  static final class Remove extends ChangeCommand {
    @Parameters(paramLabel = "NODE")
    private NodeName node = UNSET;

    @Override
    int run(HostConfig config, ClusterStore store) throws InterruptedException {
      Nodes nodes = new Nodes(config, store);
      World world = nodes.check(node, Action.REMOVE);
      List<String> plan = leaving(world, node);
      plan.add(
          "stop the receiver of "
              + node
              + " if it is in reach, and lock its login on every member");
      plan.add("forget " + node + "; its data stays, and it still boots read-only");
      int left = world.members().size() - 1;
      if (world.settings().keepsWritingAlone(left) && !world.keepsWritingAlone()) {
        plan.add(
            "with "
                + left
                + " members, let the primary keep writing on one copy (semi_sync.when_alone)");
      }
      if (!agreed(plan)) {
        return 0;
      }
      nodes.remove(node);
      return done(node + " is no longer a member of " + config.cluster() + "; stop its daemon");
    }
  }
}
