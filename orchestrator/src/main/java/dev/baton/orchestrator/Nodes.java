package dev.baton.orchestrator;

import dev.baton.agent.Failure;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.store.ClusterStore;
import dev.baton.agent.store.Upkeep;
import dev.baton.policies.leader.NodeChanges;
import dev.baton.policies.leader.World;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.NodeChange;
import dev.baton.policies.recorded.NodeChange.Action;
import dev.baton.policies.recorded.Request;
import dev.baton.policies.recorded.Standing;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Spelling;
import java.util.Objects;
import java.util.function.Predicate;

/** Asks the leader for a change to one node, and waits until it has been made. */
public final class Nodes {
  private static final long DETACH_MILLIS = 30_000;
  private static final long REJOIN_MILLIS = 15_000;
  private static final long LOOK_MILLIS = 50;

  private final HostConfig config;
  private final ClusterStore store;

  public Nodes(HostConfig config, ClusterStore store) {
    this.config = config;
    this.store = store;
  }

  /** The cluster now. Throws unless the node is a member and the leader would make the change. */
  public World check(NodeName node, Action action) {
    Overview overview = Overview.read(config, store);
    World world = overview.world();
    requireMember(world, node);
    if (overview.leader() == null) {
      throw Failure.refused(
          "no daemon leads " + config.cluster() + "; start 'baton daemon' on its hosts");
    }
    String refusal =
        NodeChanges.refusal(world, node, new NodeChange(action, world.record().revision(), ""));
    if (refusal != null) {
      throw Failure.refused("refused: " + refusal);
    }
    return world;
  }

  static void requireMember(World world, NodeName node) {
    if (!world.members().containsKey(node)) {
      throw Failure.usage(
          "there is no node '"
              + node
              + "'; the members are "
              + Spelling.list(world.members().keySet()));
    }
  }

  /** Returns once Baton has let go of the node, or has been told to take it back. */
  public void maintenance(NodeName node, boolean on) throws InterruptedException {
    if (on) {
      takeOut(node, Action.MAINTAIN);
    } else {
      ask(node, Action.RETURN);
    }
  }

  /** The member goes last, so that the leader has it in view until it can acknowledge nowhere. */
  public void remove(NodeName node) throws InterruptedException {
    takeOut(node, Action.REMOVE);
    new Upkeep(store).dismiss(node);
  }

  void takeOut(NodeName node, Action action) throws InterruptedException {
    ask(node, action);
    ClusterRecord record =
        await(DETACH_MILLIS, now -> now.leavesAlone(node) || !now.marks(node).onLeave());
    if (!record.marks(node).isFor(Objects.requireNonNull(action.purpose()))) {
      throw Failure.failed(
          "somebody put " + node + " back in service, or to another use, meanwhile");
    }
    if (!record.leavesAlone(node)) {
      throw Failure.failed(
          (record.quorum().ackers().containsKey(node)
                  ? node + " stays an acker until enough others hold the primary's writes"
                  : "Baton cannot let go of "
                      + node
                      + " until the other members are in reach and in service")
              + "; see 'baton status', and run this again, or call it off with 'baton node maintenance "
              + node
              + " off'");
    }
  }

  /** Whether a node that was put back in service is attached again soon. */
  public boolean rejoins(NodeName node) {
    Predicate<ClusterRecord> follows =
        record -> record.standing(node).state() == Standing.State.FOLLOWING;
    return follows.test(await(REJOIN_MILLIS, follows));
  }

  void ask(NodeName node, Action action) throws InterruptedException {
    ask(node, new NodeChange(action, 0, ""));
  }

  void ask(NodeName node, NodeChange change) throws InterruptedException {
    Errand.requireDone(
        new Errand(config, store, note -> {})
            .run(Request.about(node, record().reign().term(), change)));
  }

  /** The first record that passes the test, or the last one when the time has run out. */
  private ClusterRecord await(long millis, Predicate<ClusterRecord> test) {
    return Polling.until(millis, LOOK_MILLIS, this::record, test);
  }

  private ClusterRecord record() {
    return Overview.requireRecord(config, store.read());
  }
}
