package dev.baton.policies.recorded;

import dev.baton.policies.value.GtidSet;
import dev.baton.policies.value.Incarnation;
import dev.baton.policies.value.NodeName;
import org.jspecify.annotations.Nullable;

/**
 * What the record says of a node that is not the primary.
 *
 * @param incarnation the run that Baton attached; its stopped threads are the operator's doing.
 *     Null while the node may still acknowledge under a login from before Baton.
 * @param receiverHeld the operator stopped its receiver, so Baton never starts it
 * @param applierHeld likewise its applier
 * @param absence set while it has not been judged since a failover that it missed
 */
public record Standing(
    State state,
    @Nullable Incarnation incarnation,
    boolean receiverHeld,
    boolean applierHeld,
    @Nullable Absence absence) {

  public static final Standing UNATTACHED = new Standing(State.ATTACHING, null, false, false, null);

  /** Baton records {@code ATTACHING} before it stops a thread, to tell its stops from others'. */
  public enum State {
    FOLLOWING,
    ATTACHING,
    QUARANTINED
  }

  /**
   * The first term that ended without the node. A rebuilt primary reuses GTID numbers, so a node is
   * judged by the floor of that term and not by what the primary has today.
   *
   * @param lossless no client was told OK for anything of that term beyond this floor
   * @param rewind the last one ordered, until it has succeeded
   */
  public record Absence(
      long term,
      NodeName primary,
      String uuid,
      GtidSet floor,
      boolean lossless,
      @Nullable Rewind rewind) {
    /** With nothing proved about what lies beyond the floor. */
    public Absence(long term, NodeName primary, String uuid, GtidSet floor) {
      this(term, primary, uuid, floor, false, null);
    }

    public Absence with(@Nullable Rewind next) {
      return new Absence(term, primary, uuid, floor, lossless, next);
    }

    public Absence within(GtidSet laterFloor) {
      boolean still = lossless && laterFloor.contains(floor);
      return new Absence(term, primary, uuid, floor.intersect(laterFloor), still, rewind);
    }
  }

  /** While there is one, the node's GTIDs say nothing of its rows. */
  public @Nullable Rewind pendingRewind() {
    Rewind rewind = absence == null ? null : absence.rewind();
    return rewind != null && rewind.pending() ? rewind : null;
  }

  public static Standing ofFormer(Reign reign) {
    return new Standing(State.ATTACHING, reign.incarnation(), false, false, null);
  }

  public Standing in(State next) {
    return new Standing(next, incarnation, receiverHeld, applierHeld, absence);
  }

  /** Quarantine outlasts an operation; only a new judgement ends it. */
  public Standing attaching() {
    return state == State.QUARANTINED ? this : in(State.ATTACHING);
  }

  public Standing following(Incarnation run) {
    return new Standing(State.FOLLOWING, run, receiverHeld, applierHeld, absence);
  }

  public Standing withHolds(boolean receiver, boolean applier) {
    return new Standing(state, incarnation, receiver, applier, absence);
  }

  public Standing withAbsence(@Nullable Absence next) {
    return new Standing(state, incarnation, receiverHeld, applierHeld, next);
  }
}
