package dev.baton.policies.recorded;

import dev.baton.policies.observed.LogState;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.value.BinlogPosition;
import dev.baton.policies.value.GtidSet;
import dev.baton.policies.value.Incarnation;
import dev.baton.policies.value.NodeName;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One term: one run of one primary.
 *
 * @param floor no successor may open without these transactions
 * @param hostBoot the boot of the host that the primary runs in; empty if unknown
 * @param shutdown set once its agent has reported a shutdown, which a later agent could not know
 * @param events those enabled on the primary; replicas cannot tell them from disabled ones
 * @param eventsDue the events have yet to be enabled in this term
 * @param positions null if the cluster replicates by GTID
 */
public record Reign(
    long term,
    NodeName primary,
    Incarnation incarnation,
    GtidSet floor,
    Durability durability,
    String hostBoot,
    @Nullable Ending shutdown,
    List<ScheduledEvent> events,
    boolean eventsDue,
    @Nullable Positions positions,
    @Nullable Rescue rescue,
    @Nullable Leftover leftover) {

  /** Of a primary that is taken over as it runs. */
  static Reign adopt(long term, NodeName primary, Snapshot server) {
    LogState log = server.log();
    BinlogPosition end = log == null ? null : Objects.requireNonNull(log.end());
    Positions positions = end == null ? null : Positions.adopt(term, primary, server.uuid(), end);
    GtidSet floor =
        end == null || positions == null ? server.executed() : positions.opening().through(end);
    return new Reign(
        term,
        primary,
        server.incarnation(),
        floor,
        server.durability(),
        "",
        null,
        List.of(),
        false,
        positions,
        null,
        null);
  }

  public Reign withFloor(GtidSet next) {
    return new Reign(
        term,
        primary,
        incarnation,
        next,
        durability,
        hostBoot,
        shutdown,
        events,
        eventsDue,
        positions,
        rescue,
        leftover);
  }

  public Reign withShutdown(@Nullable Ending next) {
    return new Reign(
        term,
        primary,
        incarnation,
        floor,
        durability,
        hostBoot,
        next,
        events,
        eventsDue,
        positions,
        rescue,
        leftover);
  }

  public Reign withDurability(Durability next, String boot) {
    return new Reign(
        term,
        primary,
        incarnation,
        floor,
        next,
        boot,
        shutdown,
        events,
        eventsDue,
        positions,
        rescue,
        leftover);
  }

  public Reign withEvents(List<ScheduledEvent> enabled) {
    return new Reign(
        term,
        primary,
        incarnation,
        floor,
        durability,
        hostBoot,
        shutdown,
        enabled,
        false,
        positions,
        rescue,
        leftover);
  }

  public Reign with(Positions next) {
    return new Reign(
        term,
        primary,
        incarnation,
        floor,
        durability,
        hostBoot,
        shutdown,
        events,
        eventsDue,
        next,
        rescue,
        leftover);
  }

  public Reign with(Rescue next) {
    return new Reign(
        term,
        primary,
        incarnation,
        floor,
        durability,
        hostBoot,
        shutdown,
        events,
        eventsDue,
        positions,
        next,
        leftover);
  }

  public Reign withoutLeftover() {
    return new Reign(
        term,
        primary,
        incarnation,
        floor,
        durability,
        hostBoot,
        shutdown,
        events,
        eventsDue,
        positions,
        rescue,
        null);
  }

  /** The replay that a node is in, if any. */
  public @Nullable Replay replay(NodeName node) {
    Replay replay = positions == null ? null : positions.replays().get(node);
    return replay == null || replay.stage() == Replay.Stage.ENDED ? null : replay;
  }

  public boolean byPosition() {
    return positions != null;
  }

  public String uuid() {
    return incarnation.uuid();
  }
}
