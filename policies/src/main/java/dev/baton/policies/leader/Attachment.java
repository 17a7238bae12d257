package dev.baton.policies.leader;

import dev.baton.policies.command.Command;
import dev.baton.policies.command.Order;
import dev.baton.policies.observed.Channel;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.observed.Survey;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.recorded.Operation;
import dev.baton.policies.recorded.Standing;
import dev.baton.policies.value.GtidSet;
import dev.baton.policies.value.NodeName;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The steps that make one server replicate from another without losing its relay log. */
final class Attachment {
  private static final long RESTART_FAILED_MILLIS = 10_000;

  private Attachment() {}

  /** What attaching takes next. With no command, {@code done} says whether to wait for anything. */
  record Next(@Nullable Command command, boolean done) {
    static final Next DONE = new Next(null, true);
    static final Next WAIT = new Next(null, false);

    static Next run(Command command) {
      return new Next(command, false);
    }
  }

  /** Takes the next step inside a failover. True when there is none left. */
  static boolean drive(Cycle cycle, NodeName node, NodeName source, boolean acks) {
    Snapshot snapshot = cycle.world().settled(node);
    if (snapshot == null) {
      return false;
    }
    Next next = next(cycle.world(), node, snapshot, source, acks);
    Command command = next.command();
    if (command != null
        && (!(command instanceof Command.Follow) || admitted(cycle, node, source))) {
      cycle.hurry(node, List.of(command));
    }
    return next.done();
  }

  /** Those that the first commit will wait for. */
  static void driveAckers(Cycle cycle, Operation.Plan plan) {
    for (NodeName follower : plan.followers()) {
      if (cycle.world().quorum().wants(follower) && cycle.world().members().containsKey(follower)) {
        drive(cycle, follower, plan.candidate(), true);
      }
    }
  }

  static Next next(World world, NodeName node, Snapshot snapshot, NodeName source, boolean acks) {
    Command demotion = Demotion.of(world, node, snapshot);
    if (demotion != null) {
      return Next.run(demotion);
    }
    if (world.reign().replay(node) != null) {
      return Next.WAIT;
    }
    Standing standing = world.record().standing(node);
    if (!acks && snapshot.semiSync().mayAck()) {
      return Next.run(new Command.StopReceiver());
    }
    Channel channel = snapshot.channel();
    boolean mayStartApplier = !snapshot.applying() && Fitness.canApply(world, node, snapshot);
    Member member = world.member(source);
    boolean configured =
        channel != null
            && (world.reign().byPosition()
                ? Relocation.isAimedAt(world, snapshot, member)
                : channel.pointsAt(member) && channel.autoPosition())
            && channel.login().equals(node.login());
    if (standing.receiverHeld()) {
      return mayStartApplier ? Next.run(new Command.StartApplier()) : Next.DONE;
    }
    if (channel == null || !configured) {
      return world.reign().byPosition()
          ? Relocation.next(world, node, snapshot, member, acks)
          : repoint(world, node, snapshot, member, acks, mayStartApplier);
    }
    boolean stopped = channel.receiver() == Channel.Receiver.STOPPED;
    boolean resting =
        channel.receiverFailed()
            && world.now() - world.observation(node).changedAt() < RESTART_FAILED_MILLIS;
    // The setting is read when the receiver connects.
    boolean unacking =
        acks
            && (!snapshot.semiSync().ackEnabled()
                || (channel.receiver() == Channel.Receiver.RUNNING
                    && !snapshot.semiSync().acking()
                    && world.now() - world.observation(node).changedAt() >= RESTART_FAILED_MILLIS));
    if ((stopped || unacking) && !resting) {
      return Next.run(new Command.Follow(member, acks, false, Map.of()));
    }
    return mayStartApplier ? Next.run(new Command.StartApplier()) : Next.DONE;
  }

  private static Next repoint(
      World world,
      NodeName node,
      Snapshot snapshot,
      Member source,
      boolean acks,
      boolean mayStartApplier) {
    Channel channel = snapshot.channel();
    if (channel != null
        && channel.applying()
        && channel.autoPosition()
        && mayKeepRelayLog(world, node, snapshot)) {
      return Next.run(new Command.Follow(source, acks, false, Map.of()));
    }
    // Any other change of source drops the relay log, so its content must be final and expendable.
    if (snapshot.receiver() != Channel.Receiver.STOPPED) {
      return Next.run(new Command.StopReceiver());
    }
    GtidSet unapplied = snapshot.received().minus(snapshot.executed());
    if (!unapplied.isEmpty()) {
      if (mayStartApplier) {
        return Next.run(new Command.StartApplier());
      }
      if (!isExpendable(world, node, snapshot, unapplied, source.name())) {
        return Next.WAIT;
      }
    }
    return Next.run(new Command.Follow(source, acks, true, tlsOf(world, source.name())));
  }

  /**
   * Whatever a follower of the primary has received counts as the primary's. A relay log that holds
   * anything else, or that a superseded primary may yet add to, would pass it off as such.
   */
  private static boolean mayKeepRelayLog(World world, NodeName node, Snapshot snapshot) {
    NodeName from = world.sourceOf(snapshot);
    boolean superseded = from != null && world.record().standing(from).absence() != null;
    return (!superseded || snapshot.receiver() == Channel.Receiver.STOPPED)
        && Lineage.legitimate(world, node, snapshot).contains(snapshot.received());
  }

  /** Coverage: above the floor, an acker's relay log may be the only copy off the primary. */
  private static boolean isExpendable(
      World world, NodeName node, Snapshot snapshot, GtidSet unapplied, NodeName source) {
    Snapshot theirs = world.snapshot(source);
    return theirs != null
        && theirs.executed().contains(unapplied)
        && snapshot.executed().contains(theirs.purged())
        && (!world.quorum().ackers().containsKey(node)
            || world.reign().floor().contains(unapplied));
  }

  /** Whether the source lets the node log in; if not, it is told to. */
  static boolean admitted(Cycle cycle, NodeName node, NodeName source) {
    Survey survey = cycle.world().observation(source).lastSurvey();
    Snapshot snapshot = cycle.world().snapshot(source);
    if (survey == null || snapshot == null) {
      cycle.order(source, Order.SURVEY);
    } else if (!survey.logins().contains(node.login())) {
      cycle.order(source, new Command.LetIn(Set.of(node)));
    } else if (snapshot.offline() && snapshot.readOnly()) {
      cycle.hurry(source, List.of(new Command.GoOnline()));
    } else {
      return true;
    }
    return false;
  }

  /** A donor can pass on only what it has applied. */
  static void prepareDonor(Cycle cycle, NodeName donor, Snapshot snapshot) {
    World world = cycle.world();
    Command command = Demotion.of(world, donor, snapshot);
    if (command == null
        && !snapshot.applying()
        && !snapshot.executed().contains(snapshot.received())
        && Fitness.canApply(world, donor, snapshot)) {
      command = new Command.StartApplier();
    }
    if (command != null) {
      cycle.hurry(donor, List.of(command));
    }
  }

  /** A server's first channel takes the TLS options of its source's last one. */
  static Map<String, String> tlsOf(World world, NodeName source) {
    Snapshot snapshot = world.snapshot(source);
    Channel channel = snapshot == null ? null : snapshot.channel();
    return channel == null ? Map.of() : channel.tls();
  }
}
