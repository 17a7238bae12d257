package dev.baton.policies.leader;

import dev.baton.policies.observed.Heard;
import dev.baton.policies.observed.Observation;
import dev.baton.policies.observed.Report;
import dev.baton.policies.observed.Sight;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.Diagnosis;
import dev.baton.policies.recorded.Ending;
import dev.baton.policies.recorded.Policy;
import dev.baton.policies.recorded.Setting;
import dev.baton.policies.value.NodeName;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Weighs the agents' evidence against the primary. */
final class Detection {
  private Detection() {}

  static @Nullable Diagnosis diagnose(Cycle cycle) {
    World world = cycle.world();
    if (world.snapshot(world.primary()) != null && world.reigning() == null) {
      return Diagnosis.RESTARTED;
    }
    Ending shutdown = world.reign().shutdown();
    if (shutdown != null) {
      cycle.watch(world.primary());
      // Stopping receivers that it still feeds would make it say OK to its waiting commits.
      Report own = world.report(world.primary());
      boolean endUnreported =
          (own == null || own.ending() == null) && seenFromOutside(cycle, null) != null;
      return shutdown.kind() == Ending.Kind.SHUT_DOWN || endUnreported ? Diagnosis.SHUT_DOWN : null;
    }
    Heard heard = world.reports().get(world.primary());
    Ending ending = heard == null ? null : heard.report().ending();
    if (ending != null && ending.of().equals(world.reign().incarnation())) {
      return Diagnosis.CRASHED;
    }
    Report own = world.report(world.primary());
    if (own != null && own.commitsStuck() && own.seen().term() == world.reign().term()) {
      return Diagnosis.COMMITS_STUCK;
    }
    return seenFromOutside(cycle, own);
  }

  private static @Nullable Diagnosis seenFromOutside(Cycle cycle, @Nullable Report own) {
    Set<Sight> sights = sights(cycle.world());
    if (sights.isEmpty() || !sights.stream().allMatch(Sight::isLost)) {
      return null;
    }
    if (sights.contains(Sight.REFUSED)) {
      return portClosed(cycle, own) ? Diagnosis.PORT_CLOSED : null;
    }
    if (!unwatchedReplicasStarve(cycle)) {
      return null;
    }
    return sights.contains(Sight.MYSQLD_SILENT) ? Diagnosis.MYSQLD_SILENT : Diagnosis.HOST_SILENT;
  }

  /** What the live agents on other hosts see. */
  static Set<Sight> sights(World world) {
    Set<Sight> sights = new TreeSet<>();
    for (NodeName node : world.replicas()) {
      Sight sight = world.sight(node);
      if (sight != null) {
        sights.add(sight);
      }
    }
    return sights;
  }

  private static boolean portClosed(Cycle cycle, @Nullable Report own) {
    World world = cycle.world();
    world.members().keySet().forEach(cycle::watch);
    Observation primary = world.observation(world.primary());
    // Its own agent can tell a crash from a shutdown, so it gets the time to say which.
    boolean verdictDue =
        own != null
            && own.snapshot() != null
            && primary.troubledFor(world.now()) < world.settings().millis(Setting.MYSQLD_SILENCE);
    if (!primary.unreachable() || verdictDue) {
      return false;
    }
    for (NodeName node : world.replicas()) {
      Snapshot snapshot = world.snapshot(node);
      if (snapshot == null
          ? !world.observation(node).unreachable()
          : snapshot.receivesFrom(world.member(world.primary()))) {
        return false;
      }
    }
    return true;
  }

  /** This leadership has had no answer from it, for as long as makes a host silent. */
  static boolean neverAnswered(World world, NodeName node) {
    return world.isUnread(node)
        && world.now() - world.leadingSince() >= world.settings().millis(Setting.HOST_SILENCE);
  }

  /** An agent's silence covers its own replica; the leader checks those that have no agent. */
  private static boolean unwatchedReplicasStarve(Cycle cycle) {
    World world = cycle.world();
    boolean starve = true;
    for (NodeName node : world.replicas()) {
      if (world.sight(node) != null) {
        continue;
      }
      Snapshot snapshot = world.snapshot(node);
      if (world.isUnread(node)) {
        // A new leader has yet to read it, and it may well be receiving.
        starve &= neverAnswered(world, node) || unwatchedCannotMatter(world);
      } else if (snapshot != null && snapshot.receivesFrom(world.member(world.primary()))) {
        cycle.watch(node);
        starve &=
            world.observation(node).starvedFor() >= world.settings().millis(Setting.HOST_SILENCE);
      }
    }
    return starve;
  }

  /**
   * They are too few to acknowledge a commit. Availability first still waits for them, since it may
   * go ahead without a write that only they hold.
   */
  private static boolean unwatchedCannotMatter(World world) {
    long unwatched =
        world.quorum().ackers().keySet().stream().filter(node -> world.sight(node) == null).count();
    return unwatched < world.quorum().waitCount()
        && world.settings().policy() == Policy.RELIABILITY_FIRST;
  }
}
