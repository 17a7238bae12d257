package dev.baton.policies.leader;

import dev.baton.policies.command.Command;
import dev.baton.policies.command.Goal;
import dev.baton.policies.command.Write;
import dev.baton.policies.observed.Observation;
import dev.baton.policies.observed.Sight;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.observed.Survey;
import dev.baton.policies.observed.Writer;
import dev.baton.policies.recorded.Acker;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.Quorum;
import dev.baton.policies.recorded.Setting;
import dev.baton.policies.recorded.Standing;
import dev.baton.policies.value.Incarnation;
import dev.baton.policies.value.NodeName;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the ackers and the wait count in step with the replicas that are there.
 *
 * <pre>
 * add an acker     record, enable            else it acknowledges and no quorum asks it
 * remove an acker  silence, barrier, record  else the only holder of a write is forgotten
 * raise W          set, barrier, record      else the record claims copies that do not exist
 * lower W          record, set               else a failover trusts copies no longer made
 * </pre>
 */
final class Ackers {
  private final Cycle cycle;
  private final World world;
  private final Quorum quorum;
  private final Snapshot primary;

  private Ackers(Cycle cycle, Snapshot primary) {
    this.cycle = cycle;
    this.world = cycle.world();
    this.quorum = world.quorum();
    this.primary = primary;
  }

  /** The next change to the record, or null. */
  static @Nullable Decision amend(Cycle cycle, Snapshot primary) {
    Ackers ackers = new Ackers(cycle, primary);
    Decision decision = ackers.lower();
    for (NodeName node : cycle.world().members().keySet()) {
      decision = decision != null ? decision : ackers.review(node);
    }
    decision = decision != null ? decision : ackers.ask();
    return decision != null ? decision : ackers.passBarrier();
  }

  /** Recorded in any phase: the next leader could not know what this one has seen. */
  static @Nullable Decision noteForgetting(Cycle cycle) {
    World world = cycle.world();
    for (Map.Entry<NodeName, Acker> entry : world.quorum().ackers().entrySet()) {
      NodeName node = entry.getKey();
      Acker acker = entry.getValue();
      if (acker.incarnation() != null && world.observation(node).forgot(world.reign().uuid())) {
        return cycle.amend(
            world.record().with(world.quorum().withAcker(node, new Acker(null, acker.leaving()))),
            node + " has dropped its relay log, and is no witness");
      }
    }
    return null;
  }

  /** Makes the primary match the record. True while something is left to do. */
  static boolean enforce(Cycle cycle, Snapshot primary) {
    return new Ackers(cycle, primary).enforce();
  }

  private boolean enforce() {
    if (!primary.semiSync().isSetTo(quorum.asked())) {
      cycle.order(world.primary(), new Command.SetSemiSync(quorum.asked()));
      return true;
    }
    for (Map.Entry<NodeName, Acker> acker : quorum.ackers().entrySet()) {
      NodeName node = acker.getKey();
      if (acker.getValue().leaving() && world.snapshot(node) == null && !isShutOut(node)) {
        cycle.order(world.primary(), new Command.ShutOut(node));
        return true;
      }
    }
    Set<Goal> goals = goals();
    Writer.Barrier barrier = barrier();
    if (goals.isEmpty() || !primary.open()) {
      return false;
    }
    if (barrier == null || !barrier.goals().containsAll(goals)) {
      cycle.write(new Write.Mark(world.reign().term(), goals));
      return true;
    }
    boolean recent = world.now() - barrier.at() < 1_000;
    if (recent) {
      quorum.ackers().keySet().forEach(cycle::watch);
    }
    return recent;
  }

  private @Nullable Decision lower() {
    int wanted = world.settings().waitCount();
    int asked = Math.min(quorum.asked(), wanted);
    // A primary whose ackers are not members yet is not alone.
    if (world.keepsWritingAlone() && primary.survey() != null && !hasStrangers(world, primary)) {
      asked = Math.min(asked, count(this::isAlive));
    }
    if (asked < quorum.asked()) {
      return amend(
          quorum.withCounts(Math.min(quorum.waitCount(), asked), asked),
          "lowering the wait count to " + asked);
    }
    return null;
  }

  /** Withdraws the claim of W copies when the primary is seen not to make them. */
  static @Nullable Decision noteWeakening(Cycle cycle, Snapshot primary) {
    World world = cycle.world();
    Quorum quorum = world.quorum();
    ClusterRecord unproved = world.record().with(quorum.withCounts(0, quorum.asked()));
    boolean settled = world.settled(world.primary()) != null;
    if (quorum.waitCount() > 0 && settled && primary.semiSync().guaranteed() < quorum.waitCount()) {
      return cycle.amend(unproved, "semi-sync was weakened on " + world.primary());
    }
    return quorum.waitCount() > 0 && hasStrangers(world, primary)
        ? cycle.amend(unproved, "a replica that is no member acknowledges commits")
        : null;
  }

  /** MySQL counts acknowledgements from anyone. */
  static boolean hasStrangers(World world, Snapshot primary) {
    return hasStrangers(world, primary, acker -> true);
  }

  private static boolean hasStrangers(World world, Snapshot primary, Predicate<NodeName> counts) {
    Survey survey = primary.survey();
    if (survey == null) {
      return false;
    }
    Set<String> members = new HashSet<>();
    Set<String> ackers = new HashSet<>();
    world.members().keySet().forEach(node -> members.add(node.login()));
    world.quorum().ackers().keySet().stream()
        .filter(counts)
        .forEach(node -> ackers.add(node.login()));
    return !members.containsAll(survey.readers())
        && survey.ackingReaders() > survey.readers().stream().filter(ackers::contains).count();
  }

  private @Nullable Decision review(NodeName node) {
    Snapshot snapshot = world.settled(node);
    if (snapshot != null && !snapshot.semiSync().mayAck() && quorum.strays().contains(node)) {
      return amend(quorum.withStray(node, false), node + " is seen not to acknowledge");
    }
    if (node.equals(world.primary()) || world.record().marks(node).removed()) {
      return null;
    }
    Acker acker = quorum.ackers().get(node);
    boolean welcome = isWelcome(node);
    if (acker == null) {
      boolean mayAck =
          snapshot != null
              ? snapshot.semiSync().mayAck()
              : !world.record().hasOwnLogin(node)
                  || (quorum.strays().contains(node) && isSurveyed() && !isShutOut(node));
      // It has acknowledged nothing that the record relies on, so this run is a witness at once.
      Incarnation run = snapshot == null ? null : snapshot.incarnation();
      return mayAck || (welcome && snapshot != null)
          ? amend(quorum.withAcker(node, new Acker(run, !welcome)), node + " joins the ackers")
          : null;
    }
    if (acker.leaving()) {
      return welcome && snapshot != null
          ? amend(
              quorum.withAcker(node, new Acker(acker.incarnation(), false)),
              node + " stays an acker")
          : null;
    }
    return !welcome && count(other -> !other.equals(node) && isWorking(other)) >= quorum.asked()
        ? amend(
            quorum.withAcker(node, new Acker(acker.incarnation(), true)),
            node + " is to leave the ackers")
        : null;
  }

  /** Errant, unverified and cascaded replicas acknowledge only when too few others can. */
  private boolean isWelcome(NodeName node) {
    int wanted = world.settings().waitCount();
    return wanted > 0
        && isAlive(node)
        && (!isReserve(node) || count(other -> isAlive(other) && !isReserve(other)) < wanted);
  }

  /** An errant replica could hold the last write and be unable to pass it on. */
  private boolean isReserve(NodeName node) {
    Snapshot snapshot = world.snapshot(node);
    NodeName upstream = world.member(node).upstream();
    return (upstream != null && !upstream.equals(world.primary()))
        || world.record().marks(node).unverified() != null
        || (snapshot != null && !Lineage.errant(world, node, snapshot).isEmpty());
  }

  /** It can acknowledge, or could a moment ago. */
  private boolean isAlive(NodeName node) {
    Standing standing = world.record().standing(node);
    Observation seen = world.observation(node);
    Snapshot snapshot = seen.snapshot();
    long patience = world.settings().millis(Setting.ACKER_TIMEOUT);
    if (standing.state() == Standing.State.QUARANTINED
        || standing.receiverHeld()
        || world.record().marks(node).onLeave()) {
      return false;
    }
    // A failover stops every receiver, however long it takes; that is not the replica's trouble.
    boolean beingAttached =
        snapshot != null
            && quorum.wants(node)
            && standing.absence() == null
            && world.now() - seen.changedAt() < patience
            && snapshot.channel() != null
            && snapshot.channel().receiverFault() == null;
    if (seen.troubledFor(world.now()) >= patience && !beingAttached) {
      return false;
    }
    return snapshot == null
        ? quorum.wants(node)
        : Fitness.canAck(snapshot)
            && (standing.absence() == null || quorum.wants(node))
            && Topology.serves(world, world.primary(), snapshot);
  }

  /** It acknowledges now, and is not so far behind that commits would wait for it to catch up. */
  private boolean isWorking(NodeName node) {
    Snapshot snapshot = world.snapshot(node);
    Sight sight = world.sight(node);
    return snapshot != null
        && quorum.wants(node)
        && world.record().standing(node).absence() == null
        && snapshot.receivesFrom(world.member(world.primary()))
        && snapshot.semiSync().acking()
        && (sight == null || !sight.isLost())
        && snapshot.held().contains(world.observation(world.primary()).executedEarlier());
  }

  private @Nullable Decision ask() {
    int possible =
        Math.min(world.settings().waitCount(), count(node -> isWorking(node) && isAlive(node)));
    return possible > quorum.asked()
        ? amend(
            quorum.withCounts(quorum.waitCount(), possible),
            "raising the wait count to " + possible)
        : null;
  }

  /** The changes that lack only a barrier. */
  private Set<Goal> goals() {
    Set<Goal> goals = new LinkedHashSet<>();
    if (quorum.asked() > quorum.waitCount()
        && world.settled(world.primary()) != null
        && primary.semiSync().isSetTo(quorum.asked())
        && isSurveyed()
        && !hasStrangers(world, primary, this::isSeenAcking)) {
      goals.add(new Goal.Raise(quorum.asked()));
    }
    quorum
        .ackers()
        .forEach(
            (node, acker) -> {
              Snapshot snapshot = world.settled(node);
              if (acker.leaving()) {
                if (snapshot != null
                    ? !snapshot.semiSync().mayAck()
                    : world.record().hasOwnLogin(node) && isShutOut(node)) {
                  goals.add(new Goal.Remove(node));
                }
              } else if (snapshot != null && !snapshot.incarnation().equals(acker.incarnation())) {
                goals.add(new Goal.Renew(node, snapshot.incarnation()));
              }
            });
    return goals;
  }

  /** A goal must have held before the barrier was issued, and must still hold. */
  private @Nullable Decision passBarrier() {
    Writer.Barrier barrier = barrier();
    if (barrier == null) {
      return null;
    }
    int holders = count(node -> quorum.wants(node) && holds(node, barrier));
    for (Goal goal : goals()) {
      if (!barrier.goals().contains(goal)) {
        continue;
      }
      if (goal instanceof Goal.Raise raise && holders >= raise.waitCount()) {
        return amend(
            quorum.withCounts(raise.waitCount(), quorum.asked()),
            "a wait count of " + raise.waitCount() + " is proved");
      }
      if (goal instanceof Goal.Remove remove && holders >= quorum.waitCount()) {
        NodeName node = remove.node();
        return amend(
            quorum.withAcker(node, null).withStray(node, world.settled(node) == null),
            node + " has left the ackers");
      }
      if (goal instanceof Goal.Renew renew && holds(renew.node(), barrier)) {
        return amend(
            quorum.withAcker(renew.node(), new Acker(renew.incarnation(), false)),
            renew.node() + " is a witness again");
      }
    }
    return null;
  }

  private Writer.@Nullable Barrier barrier() {
    return world.observations().writer(world.primary()).barrierUnder(world.record().revision());
  }

  private boolean holds(NodeName node, Writer.Barrier barrier) {
    Snapshot snapshot = world.settled(node);
    return snapshot != null && snapshot.held().contains(barrier.gtids());
  }

  /** A recorded acker that reads without acknowledging would hide a stranger in the count. */
  private boolean isSeenAcking(NodeName node) {
    Snapshot snapshot = world.settled(node);
    return snapshot != null && quorum.wants(node) && snapshot.semiSync().acking();
  }

  private boolean isSurveyed() {
    return world.settled(world.primary()) != null && primary.survey() != null;
  }

  private boolean isShutOut(NodeName node) {
    Survey survey = primary.survey();
    return isSurveyed()
        && survey != null
        && !survey.logins().contains(node.login())
        && !survey.readers().contains(node.login());
  }

  private int count(Predicate<NodeName> test) {
    return (int) world.replicas().stream().filter(test).count();
  }

  private Decision amend(Quorum next, String why) {
    return cycle.amend(world.record().with(next), why);
  }
}
