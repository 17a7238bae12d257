package dev.baton.policies.leader;

import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.Operation;
import dev.baton.policies.recorded.Operation.Plan;
import dev.baton.policies.recorded.Request;
import dev.baton.policies.recorded.Rescue;
import dev.baton.policies.recorded.Standing;
import dev.baton.policies.value.GtidSet;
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
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Chooses who succeeds a lost primary, and with what floor. */
final class Succession {
  /** A preferred candidate may be this many transactions further behind than the best one. */
  private static final long PREFERENCE_BACKLOG = 1_000;

  /** Without GTIDs a backlog is counted in bytes. */
  private static final long TYPICAL_BYTES = 1_000;

  private final World world;
  private final Request request;
  private final Map<NodeName, Snapshot> present;
  private final @Nullable Plan earlier;
  private final boolean automatic;
  private final boolean failingOver;
  private final Evidence evidence;
  private final List<String> objections = new ArrayList<>();

  private record Option(Plan plan, GtidSet floor, long missing, long backlog, boolean fetches) {
    NodeName node() {
      return plan.candidate();
    }
  }

  private Succession(
      World world, Request request, Map<NodeName, Snapshot> present, boolean automatic) {
    Operation operation = world.record().operation();
    this.failingOver =
        operation != null
            && (operation.phase() == Operation.Phase.FENCE
                || operation.phase() == Operation.Phase.PROMOTE);
    this.world = world;
    this.request = request;
    this.present = present;
    this.earlier = operation != null && failingOver ? operation.plan() : null;
    this.automatic = automatic;
    this.evidence = Evidence.weigh(world, present, earlier != null);
  }

  /** Among servers that are fenced or have stopped receiving. */
  static Outlook choose(
      World world, Request request, Map<NodeName, Snapshot> present, boolean automatic) {
    return new Succession(world, request, present, automatic).outlook();
  }

  /** What an operator's failover would come to if everything in reach were fenced now. */
  static Outlook anticipate(World world, Request request, boolean withOldPrimary) {
    return choose(world, request, inReach(world, withOldPrimary), false);
  }

  /** Likewise for a failover that Baton begins. */
  static Outlook anticipateAutomatic(World world, boolean withOldPrimary) {
    return choose(world, automaticRequest(world), inReach(world, withOldPrimary), true);
  }

  static Request automaticRequest(World world) {
    return Request.of(Request.Kind.FAILOVER, world.reign().term(), null, world.settings());
  }

  static Map<NodeName, Snapshot> inReach(World world, boolean withOldPrimary) {
    Map<NodeName, Snapshot> present = new TreeMap<>();
    for (NodeName node : withOldPrimary ? world.members().keySet() : world.replicas()) {
      Snapshot snapshot = world.snapshot(node);
      if (snapshot != null && !world.record().leavesAlone(node)) {
        present.put(node, snapshot);
      }
    }
    return present;
  }

  private Outlook outlook() {
    if (!evidence.doubts().isEmpty() && !request.mayLose()) {
      return new Outlook.Blocked(evidence.doubts());
    }
    List<Option> options = new ArrayList<>();
    for (NodeName node : world.members().keySet()) {
      Snapshot snapshot = present.get(node);
      if (request.to() != null && !node.equals(request.to())) {
        continue;
      }
      if (snapshot != null) {
        addOption(options, node, snapshot);
      } else if (!isOld(node)) {
        objections.add(
            node + (world.record().leavesAlone(node) ? " is out of service" : " is out of reach"));
      }
    }
    if (options.isEmpty()) {
      return new Outlook.Blocked(
          objections.isEmpty() ? List.of("there is no replica") : List.copyOf(objections));
    }
    long leastBacklog = options.stream().mapToLong(Option::backlog).min().orElseThrow();
    long tolerated = PREFERENCE_BACKLOG * (world.reign().byPosition() ? TYPICAL_BYTES : 1);
    Option best =
        Collections.min(
            options,
            Comparator.comparingLong(Option::missing)
                .thenComparing(option -> isLastResort(option.node()))
                .thenComparingLong(option -> -option.floor().count())
                .thenComparing(option -> isSuspect(option.node()))
                .thenComparing(option -> !isOld(option.node()))
                .thenComparing(option -> option.backlog() > leastBacklog + tolerated)
                .thenComparing(Option::node, Fitness.preference(world, present))
                .thenComparing(Option::fetches)
                .thenComparingLong(Option::backlog));
    return new Outlook.Ready(best.plan(), best.floor());
  }

  private void addOption(List<Option> options, NodeName node, Snapshot snapshot) {
    String unfit = unfit(node, snapshot);
    if (unfit != null) {
      objections.add(node + " " + unfit);
      return;
    }
    GtidSet own = Fitness.reach(world, node, snapshot);
    GtidSet floor = own;
    Set<NodeName> donors = new TreeSet<>();
    for (Map.Entry<NodeName, Snapshot> other : present.entrySet()) {
      GtidSet offer = offer(other.getKey(), other.getValue(), node, snapshot);
      if (!own.contains(offer)) {
        donors.add(other.getKey());
        floor = floor.union(offer);
      }
    }
    GtidSet missing = evidence.required().minus(floor);
    if (!missing.isEmpty() && !request.mayLose()) {
      objections.add(node + " cannot get " + Atlas.describe(world, missing) + whoHolds(missing));
      return;
    }
    Set<NodeName> followers = followers(node, floor);
    int supply = (int) followers.stream().filter(follower -> canAck(follower, snapshot)).count();
    int wanted = world.settings().waitCount();
    int least = world.keepsWritingAlone() || request.mayLose() ? 0 : world.quorum().asked();
    if (supply < Math.min(wanted, least)) {
      objections.add(
          node
              + " would have "
              + supply
              + " of the "
              + Math.min(wanted, least)
              + " ackers that its commits need (semi_sync.when_alone blocks)");
      return;
    }
    Set<NodeName> passedOver = earlier == null ? Set.of() : earlier.passedOver();
    Plan plan =
        new Plan(
            node,
            Math.min(wanted, supply),
            donors,
            followers,
            passedOver,
            leftBehind(missing),
            earlier != null && earlier.hasty());
    long backlog = floor.minus(snapshot.executed()).count();
    options.add(new Option(plan, floor, missing.count(), backlog, !donors.isEmpty()));
  }

  private @Nullable String unfit(NodeName node, Snapshot snapshot) {
    if (isOld(node)) {
      if (!evidence.oldLogComplete()) {
        return request.mayLose() ? null : "may have lost transactions when it went down";
      }
      // Once it is fenced or has restarted, reopening it is better than having no primary.
      return automatic || failingOver || world.reigning() == null
          ? null
          : "is the primary to be replaced";
    }
    if (automatic
        && world.settings().staysInZone()
        && !world.member(node).zone().equals(world.member(world.primary()).zone())) {
      return "is in another zone (failover.zones is same-only)";
    }
    // With the primary gone nothing can verify it, so the operator must be able to take the risk.
    String doubt = request.acceptLoss() ? null : Fitness.doubt(world, node);
    boolean named = node.equals(request.to());
    String unfit = doubt != null ? doubt : Fitness.unfitToLead(world, node, snapshot, named);
    boolean waived =
        named
            && request.acceptLoss()
            && isUnjudged(node)
            && Objects.equals(unfit, Lineage.divergence(world, node, snapshot));
    return waived ? null : unfit;
  }

  /** What a candidate can fetch from another node. */
  private GtidSet offer(NodeName donor, Snapshot source, NodeName candidate, Snapshot snapshot) {
    boolean feeds =
        isOld(donor)
            ? evidence.oldLogComplete()
            : Fitness.unfitToFeed(world, donor, source) == null;
    boolean applies = snapshot.channel() == null || Fitness.canApply(world, candidate, snapshot);
    if (donor.equals(candidate)
        || isUnjudged(candidate)
        || !feeds
        || !applies
        || !Fitness.canServe(source, snapshot)) {
      return GtidSet.EMPTY;
    }
    return isOld(donor)
        ? source.executed()
        : Fitness.reach(world, donor, source).without(snapshot.uuid());
  }

  private String whoHolds(GtidSet missing) {
    List<String> holders = new ArrayList<>();
    present.forEach(
        (node, snapshot) -> {
          if (!snapshot.held().intersect(missing).isEmpty()) {
            String unfit = Fitness.unfitToFeed(world, node, snapshot);
            String why =
                Fitness.canApply(world, node, snapshot)
                    ? "cannot pass them on"
                    : "has its applier stopped";
            holders.add(node + " holds them but " + (unfit != null ? unfit : why));
          }
        });
    return ": " + (holders.isEmpty() ? "no server in reach holds them" : Spelling.list(holders));
  }

  /** The nodes that hold nothing of the old primary's beyond this floor. */
  private Set<NodeName> followers(NodeName candidate, GtidSet floor) {
    Set<NodeName> followers = new TreeSet<>();
    present.forEach(
        (node, snapshot) -> {
          boolean within =
              isOld(node)
                  ? floor.contains(snapshot.held()) && world.reign().leftover() == null
                  : !Lineage.isOffCourse(world, node, snapshot)
                      && floor.contains(Lineage.legitimate(world, node, snapshot));
          // A running primary has lost nothing, even if a replica was read after it.
          boolean whole =
              snapshot.incarnation().equals(world.reign().incarnation())
                  || Lineage.lostOwn(floor, snapshot).isEmpty();
          if (!node.equals(candidate)
              && within
              && whole
              && !isUncharted(node)
              && world.record().standing(node).pendingRewind() == null
              && !world.record().standing(node).receiverHeld()) {
            followers.add(node);
          }
        });
    return followers;
  }

  private boolean canAck(NodeName follower, Snapshot candidate) {
    Snapshot snapshot = Objects.requireNonNull(present.get(follower));
    return Fitness.canAck(snapshot) && Fitness.canServe(candidate, snapshot);
  }

  private @Nullable String leftBehind(GtidSet missing) {
    List<String> losses = new ArrayList<>();
    if (earlier != null && earlier.leftBehind() != null) {
      losses.add(earlier.leftBehind());
    }
    if (!missing.isEmpty()) {
      losses.add(Atlas.describe(world, missing));
    }
    if (!evidence.doubts().isEmpty()) {
      losses.add(
          "whatever "
              + world.primary()
              + " acknowledged beyond the floor, which cannot be known until it returns: "
              + String.join("; ", evidence.doubts()));
    }
    return losses.isEmpty() ? null : String.join("; and ", losses);
  }

  private boolean isLastResort(NodeName node) {
    return isOld(node) && !(automatic && evidence.oldLogComplete());
  }

  /** It has shown that it may not get there. The old primary is suspect unless it has restarted. */
  private boolean isSuspect(NodeName node) {
    if (earlier != null && earlier.passedOver().contains(node)) {
      return true;
    }
    return isOld(node)
        ? world.reigning() != null
        : world.observation(node).stalledFor() >= Fitness.STALL_MILLIS;
  }

  private boolean isOld(NodeName node) {
    return node.equals(world.primary());
  }

  /** Without GTIDs, nothing says how far a rescue that was cut short has brought its carrier. */
  private boolean isUncharted(NodeName node) {
    Rescue rescue = world.reign().rescue();
    return world.reign().byPosition()
        && rescue != null
        && rescue.carrier().equals(node)
        && (rescue.outcome() == null || rescue.outcome().reached() == null);
  }

  /** Without GTIDs, only a primary's log can place it, so it can lead only as it stands. */
  private boolean isUnjudged(NodeName node) {
    Standing standing = world.record().standing(node);
    return world.reign().byPosition()
        && standing.absence() != null
        && standing.pendingRewind() == null;
  }
}
