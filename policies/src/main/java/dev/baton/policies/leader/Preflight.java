package dev.baton.policies.leader;

import dev.baton.policies.observed.Channel;
import dev.baton.policies.observed.Report;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.observed.Survey;
import dev.baton.policies.recorded.Operation.Plan;
import dev.baton.policies.recorded.Request;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Spelling;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Everything that can be known about a switchover before writes pause. */
final class Preflight {
  private Preflight() {}

  static Outlook check(World world, Request request) {
    Snapshot primary = world.reigning();
    if (primary == null || !primary.open()) {
      String failure = world.observation(world.primary()).failure();
      return Outlook.blocked(
          "a switchover needs a working primary, and "
              + world.primary()
              + (failure == null ? " is not taking writes" : " is out of reach: " + failure));
    }
    if (world.reign().leftover() != null) {
      return Outlook.blocked(
          "the daemon of "
              + world.primary()
              + " has yet to save the relay log that the last failover left there");
    }
    Survey survey = world.observation(world.primary()).lastSurvey();
    if (survey != null && !survey.obstacles().isEmpty()) {
      return Outlook.blocked(obstacles(world, survey));
    }
    Map<NodeName, Snapshot> fit = new TreeMap<>();
    List<String> objections = new ArrayList<>();
    for (NodeName node : request.to() == null ? world.replicas() : List.of(request.to())) {
      String objection = objection(world, node);
      if (objection == null) {
        fit.put(node, Objects.requireNonNull(world.snapshot(node)));
      } else {
        objections.add(node + " " + objection);
      }
    }
    if (fit.isEmpty()) {
      return objections.isEmpty()
          ? Outlook.blocked("there is no replica")
          : new Outlook.Blocked(objections);
    }
    NodeName candidate =
        Collections.min(
            fit.keySet(),
            Comparator.<NodeName, Boolean>comparing(
                    node -> lag(world, node) > request.maxLagMillis())
                .thenComparing(Fitness.preference(world, fit))
                .thenComparingLong(node -> lag(world, node) / 1_000));
    Plan plan =
        new Plan(
            candidate,
            world.quorum().asked(),
            Set.of(),
            Set.of(world.primary()),
            Set.of(),
            null,
            false);
    return new Outlook.Ready(plan, primary.executed());
  }

  static String obstacles(World world, Survey survey) {
    return "these would hold up the pause on "
        + world.primary()
        + "; let them finish or kill them: "
        + Spelling.list(survey.obstacles());
  }

  /** Why writes cannot be handed to this node, or null if they can. */
  static @Nullable String objection(World world, NodeName node) {
    Snapshot snapshot = world.snapshot(node);
    if (snapshot == null) {
      String failure = world.observation(node).failure();
      return "is out of reach" + (failure == null ? "" : ": " + failure);
    }
    String unfit = Fitness.unfitToLead(world, node, snapshot, false);
    if (unfit != null) {
      return unfit;
    }
    Channel channel = snapshot.channel();
    if (channel == null || channel.receiver() != Channel.Receiver.RUNNING || !channel.applying()) {
      Channel.Fault fault = channel == null ? null : channel.applierFault();
      return "is not replicating" + (fault == null ? "" : " (" + fault + ")");
    }
    if (world.record().standing(node).absence() != null) {
      return "has not rejoined since the last failover";
    }
    if (world.reign().byPosition() && !channel.pointsAt(world.member(world.primary()))) {
      return "is cascaded, so its position says nothing of the primary's log; 'baton repoint' it first";
    }
    int supply = 1;
    for (NodeName other : world.replicas()) {
      Snapshot theirs = world.snapshot(other);
      if (!other.equals(node)
          && theirs != null
          && world.quorum().wants(other)
          && theirs.receivesFrom(world.member(world.primary()))
          && Fitness.canServe(snapshot, theirs)) {
        supply++;
      }
    }
    int asked = world.quorum().asked();
    return supply >= asked
        ? null
        : "would have " + supply + " of the " + asked + " ackers that its commits need";
  }

  private static long lag(World world, NodeName node) {
    Report report = world.report(node);
    return report == null || report.lagMillis() == null ? Long.MAX_VALUE : report.lagMillis();
  }
}
