package dev.baton.agent.mysql;

import dev.baton.agent.Failure;
import dev.baton.agent.binlog.BinlogReader;
import dev.baton.agent.binlog.Transaction;
import dev.baton.policies.command.Command;
import dev.baton.policies.observed.Finding;
import dev.baton.policies.observed.Trail;
import dev.baton.policies.recorded.Positions;
import dev.baton.policies.value.BinlogPosition;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds a replica's place in a source's log. Both logs hold the same heartbeat, whose mark is
 * unique; from there on they must agree transaction by transaction, as a {@link Stretch} checks. So
 * identical transactions in one second are told apart by their count.
 */
final class Locator {
  private final Command.Locate order;
  private final long ownId;

  private Locator(Command.Locate order, long ownId) {
    this.order = order;
    this.ownId = ownId;
  }

  /** The replica's applier must be stopped. */
  static Finding locate(Session own, Command.Locate order) throws SQLException {
    Locator locator = new Locator(order, own.serverId());
    Endpoint endpoint = own.endpoint().at(order.source());
    try (Session source = Session.open(endpoint).within(3_000)) {
      return locator.compare(own, source);
    } catch (Failure unreadable) {
      return locator.mismatch(String.valueOf(unreadable.getMessage()));
    }
  }

  private Finding compare(Session own, Session source) throws SQLException {
    Heartbeats.Marker marker = lastCommon(Heartbeats.markers(own), Heartbeats.markers(source));
    if (marker == null) {
      return mismatch("they have no heartbeat in common");
    }
    Seeker.Found mine = new Seeker(own, order.own(), marker.writtenAt()).find(marker);
    Positions.Cut begins = mine != null ? null : beginning(own, marker);
    if (mine == null && begins == null) {
      return mismatch("its own log does not hold the last heartbeat that they have in common");
    }
    try (BinlogReader ours =
        mine != null
            ? mine.reader()
            : Dump.of(own.endpoint(), new BinlogPosition("", BinlogPosition.FIRST_EVENT))) {
      Seeker.Found other = new Seeker(source, order.theirs(), marker.writtenAt()).find(marker);
      if (other == null) {
        return mismatch("that log no longer holds the last heartbeat that they have in common");
      }
      try (BinlogReader theirs = other.reader()) {
        Stretch stretch =
            mine == null
                ? new Stretch(ours, List.of(), List.of())
                : new Stretch(ours, mine.overtakers(), other.overtakers());
        return walk(stretch, theirs, other.heartbeat().end(), other.cut(marker), begins);
      }
    }
  }

  /** Where a log that a clone or a rewind has emptied begins; null if nothing says. */
  private Positions.@Nullable Cut beginning(Session own, Heartbeats.Marker marker)
      throws SQLException {
    Positions.Cut rewound = order.cut();
    Clones.Origin origin = Clones.origin(own);
    if (rewound != null && rewound.mark() == marker.mark()) {
      return rewound;
    }
    if (origin == null) {
      return null;
    }
    try (Session donor = Session.open(own.endpoint().at(origin.donor())).within(3_000)) {
      Seeker.Found found = new Seeker(donor, Trail.EMPTY, marker.writtenAt()).find(marker);
      if (found == null) {
        return null;
      }
      try (BinlogReader reader = found.reader()) {
        Positions.Cut cut = found.cut(marker);
        for (Transaction next = reader.next();
            next != null && origin.position().reaches(next.end());
            next = reader.next()) {
          cut = cut.next(next.originalCommitMicros());
        }
        return origin.position().reaches(found.heartbeat().end()) ? cut : null;
      }
    }
  }

  /**
   * In the latest term that both know, the one who has fewer heartbeats has the last common one.
   */
  private static Heartbeats.@Nullable Marker lastCommon(
      List<Heartbeats.Marker> own, List<Heartbeats.Marker> theirs) {
    for (Heartbeats.Marker mine : own) {
      for (Heartbeats.Marker other : theirs) {
        if (mine.term() == other.term()) {
          return mine.beats() <= other.beats() ? mine : other;
        }
      }
    }
    return null;
  }

  /** {@code begins} is where the replica's log begins, if that is after the heartbeat. */
  private Finding walk(
      Stretch ours,
      BinlogReader theirs,
      BinlogPosition heartbeatEnd,
      Positions.Cut heartbeat,
      Positions.@Nullable Cut begins) {
    BinlogPosition at = heartbeatEnd;
    Positions.Cut cut = heartbeat;
    Transaction other = theirs.next();
    for (; other != null && begins != null && cut.after() < begins.after(); other = theirs.next()) {
      at = other.end();
      cut = cut.next(other.originalCommitMicros());
    }
    if (begins != null && !cut.equals(begins)) {
      return mismatch("that log has no place at which a clone or a rewind could have left it");
    }
    for (; other != null && ours.tick(other); other = theirs.next()) {
      at = other.end();
      cut = cut.next(other.originalCommitMicros());
    }
    if (other != null && other.serverId() == ownId) {
      // A receiver drops events that bear its own server id.
      return mismatch("it lacks transactions that it wrote as primary, from " + other.start());
    }
    // One server's writes were left behind if the source ends there, or turns to another's.
    Transaction extra = ours.nextLeft();
    if (extra != null
        && !(ours.endsWithOnly(extra) && (other == null || other.serverId() != extra.serverId()))) {
      return mismatch("its own log at " + extra.start() + " differs from that one at " + at);
    }
    if (!ours.isEvenBeforeHeartbeat()) {
      return mismatch(
          "only one of them has a statement that was logged ahead of its turn before " + at);
    }
    return new Finding.Match(
        order.source().name(),
        order.term(),
        at,
        extra == null ? null : extra.start(),
        extra != null && extra.serverId() == ownId,
        cut);
  }

  private Finding mismatch(String why) {
    return new Finding.Mismatch(order.source().name(), order.term(), why);
  }
}
