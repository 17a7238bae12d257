package dev.baton.orchestrator;

import dev.baton.agent.Failure;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.mysql.Endpoint;
import dev.baton.agent.mysql.Handback;
import dev.baton.agent.store.ClusterStore;
import dev.baton.agent.store.Upkeep;
import dev.baton.policies.leader.Staleness;
import dev.baton.policies.leader.World;
import dev.baton.policies.observed.Channel;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.recorded.Pause;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Spelling;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** {@code release}: leaves plain asynchronous replication behind, with no pause and no restart. */
public final class Release {
  private static final long CHANGE_MILLIS = 30_000;

  /** Long enough for a leader to see the pause, and for its last commands to land. */
  private static final long QUIET_MILLIS = 1_000;

  private final HostConfig config;
  private final ClusterStore store;

  /** Null once ZooKeeper has no record; only this host's server is then known. */
  private final @Nullable World world;

  public Release(HostConfig config, ClusterStore store) {
    this.config = config;
    this.store = store;
    this.world = store.read().record() == null ? null : settled();
  }

  private World settled() {
    World now = Overview.read(config, store).world();
    Snapshot primary = now.reigning();
    String stale = Staleness.of(now);
    if (stale != null) {
      throw Failure.refused(stale);
    }
    if (now.record().operation() != null || primary == null || !primary.open()) {
      throw Failure.refused(
          now.primary() + " is not a settled, writable primary; see 'baton status'");
    }
    for (NodeName node : now.replicas()) {
      Snapshot snapshot = now.snapshot(node);
      if (snapshot == null) {
        throw Failure.refused(
            node
                + " is out of reach and would keep Baton's settings; bring it back, or run 'baton node remove "
                + node
                + "'");
      }
      if (now.record().standing(node).absence() != null && !snapshot.offline()) {
        throw Failure.refused(node + " has not rejoined since a failover; see 'baton status'");
      }
    }
    return now;
  }

  public List<String> plan() {
    if (world == null) {
      return List.of(
          "ZooKeeper has no record of "
              + config.cluster()
              + ": switch semi-sync off on "
              + config.node()
              + " alone, and take back its boot settings");
    }
    List<String> steps =
        new ArrayList<>(
            List.of(
                "switch semi-sync off on "
                    + Spelling.list(world.members().keySet())
                    + ", and take back its endless time-out",
                "let each boot as its own option files say: a replica starts writable unless they set read_only",
                "forget "
                    + config.cluster()
                    + " in ZooKeeper: nothing fails over any more, and the HTTP role checks answer 503, so first point load balancers at "
                    + world.primary()));
    for (NodeName node : world.replicas()) {
      Snapshot snapshot = Objects.requireNonNull(world.snapshot(node));
      if (snapshot.offline()) {
        steps.add(
            "leave "
                + node
                + " offline and booting read-only, since its rows may not be the cluster's");
      } else if (!snapshot.applying() || snapshot.receiver() != Channel.Receiver.RUNNING) {
        steps.add("leave " + node + " as it is, not replicating");
      }
    }
    return steps;
  }

  /** Gives the nodes whose boot settings are in a file that only their own host can change. */
  public List<NodeName> apply() throws InterruptedException {
    if (world == null) {
      return undo(List.of(config.member()));
    }
    store.pause(new Pause("'baton release' has begun; run it again to finish", null));
    Thread.sleep(QUIET_MILLIS);
    try {
      World paused = settled();
      List<Member> members = new ArrayList<>(List.of(paused.member(paused.primary())));
      paused.replicas().forEach(node -> members.add(paused.member(node)));
      List<NodeName> left = undo(members);
      new Upkeep(store).erase(paused.members().keySet());
      // A leader that was frozen, and so never saw the pause, may have switched it on again.
      try (Remote primary = new Remote(Endpoint.of(config, members.get(0)))) {
        primary.run(CHANGE_MILLIS, Handback::stopWaiting);
      }
      return left;
    } catch (Failure failure) {
      throw Failure.failed(
          failure.getMessage()
              + "; the cluster stays paused, and 'baton release' is safe to repeat");
    }
  }

  /** The primary comes first. */
  private List<NodeName> undo(List<Member> members) {
    List<NodeName> left = new ArrayList<>();
    for (Member member : members) {
      Path optionFile = member.name().equals(config.node()) ? config.optionFile() : null;
      try (Remote server = new Remote(Endpoint.of(config, member))) {
        if (!server.call(CHANGE_MILLIS, session -> Handback.undo(session, optionFile))) {
          left.add(member.name());
        }
      }
    }
    return left;
  }
}
