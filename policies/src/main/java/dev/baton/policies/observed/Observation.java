package dev.baton.policies.observed;

import dev.baton.policies.command.Answer;
import dev.baton.policies.command.Order;
import dev.baton.policies.value.GtidSet;
import dev.baton.policies.value.Incarnation;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What one leadership has learnt of one server through its locked connection.
 *
 * <p>There is one order at a time, and each ends with a snapshot. When the connection ends the
 * snapshot goes too, and the next one is read only after the old session is dead. So a snapshot
 * with no change under way is never overtaken by a command, even one whose outcome was unknown.
 */
public final class Observation {
  private static final long EARLIER_MILLIS = 1_500;

  private @Nullable Snapshot snapshot;
  private @Nullable Incarnation run;
  private @Nullable Survey survey;
  private @Nullable Finding finding;
  private Trail trail = Trail.EMPTY;
  private @Nullable Order order;
  private @Nullable String failure;
  private int failures;
  private long sentAt;
  private long sentRevision;
  private long revision;
  private long changedRevision = -1;
  private long surveyRevision = -1;
  private long surveyedAt;
  private long askedAt;
  private long answeredAt;
  private long changedAt = Long.MIN_VALUE / 2;
  private @Nullable Long troubleSince;
  private long appliedAt;
  private long receivedAt;
  private GtidSet mostHeld = GtidSet.EMPTY;
  private GtidSet earlier = GtidSet.EMPTY;
  private GtidSet recent = GtidSet.EMPTY;
  private long earlierAt;
  private long recentAt;

  public void sent(Order next, long recordRevision, long now) {
    order = next;
    sentAt = now;
    sentRevision = recordRevision;
    if (next.changes()) {
      changedAt = now;
    }
    if (next.dropsRelayLog()) {
      mostHeld = GtidSet.EMPTY;
    }
  }

  public void answered(Answer answer, long now) {
    Snapshot next = answer.snapshot();
    if (next != null) {
      track(next, now);
    }
    boolean troubled = next == null || next.receiver() != Channel.Receiver.RUNNING;
    if (!troubled) {
      troubleSince = null;
    } else if (troubleSince == null || (snapshot != null && next == null && snapshot.writable())) {
      // A primary has no receiver; its trouble begins when it stops answering.
      troubleSince = sentAt;
    }
    finding = answer.finding() != null || !isSameLog(next) ? answer.finding() : finding;
    failure = answer.failure();
    if (order != null && order.changes() && failure == null) {
      changedRevision = sentRevision;
    }
    failures = failure == null ? 0 : failures + 1;
    snapshot = next;
    revision = sentRevision;
    askedAt = sentAt;
    answeredAt = now;
    order = null;
  }

  private boolean isSameLog(@Nullable Snapshot next) {
    LogState before = snapshot == null ? null : snapshot.log();
    LogState after = next == null ? null : next.log();
    return before != null && after != null && Objects.equals(before.end(), after.end());
  }

  private void track(Snapshot next, long now) {
    trail = trail.passing(next);
    Snapshot last = snapshot;
    boolean sameRun = last != null && last.incarnation().equals(next.incarnation());
    if (!next.incarnation().equals(run)) {
      run = next.incarnation();
      mostHeld = GtidSet.EMPTY;
    }
    if (last == null || !sameRun) {
      earlier = next.executed();
      recent = next.executed();
      earlierAt = now;
      recentAt = now;
      appliedAt = now;
      receivedAt = now;
    } else {
      if (!last.executed().equals(next.executed()) || last.executed().contains(last.received())) {
        appliedAt = now;
      }
      if (last.channel() != null
          && next.channel() != null
          && !last.channel().read().equals(next.channel().read())) {
        receivedAt = now;
      }
    }
    if (now - recentAt >= EARLIER_MILLIS) {
      earlier = recent;
      earlierAt = recentAt;
      recent = next.executed();
      recentAt = now;
    }
    mostHeld = mostHeld.union(next.held());
    if (next.survey() != null) {
      survey = next.survey();
      surveyRevision = sentRevision;
      surveyedAt = now;
    }
  }

  /** The last snapshot, which an order under way may be outdating; null if out of reach. */
  public @Nullable Snapshot snapshot() {
    return snapshot;
  }

  /** A snapshot that was asked for at or after that revision and that no order is outdating. */
  public @Nullable Snapshot settledSince(long since) {
    return revision >= since && !changing() ? snapshot : null;
  }

  /** Commands sent at or after that revision have run to their end. */
  public boolean changedSince(long since) {
    return changedRevision >= since;
  }

  /** The last survey, however old. Good for progress only, never for safety. */
  public @Nullable Survey lastSurvey() {
    return survey;
  }

  /** Its last survey was asked for at or after that revision, and answered after that moment. */
  public boolean surveyedSince(long since, long moment) {
    return surveyRevision >= since && surveyedAt > moment;
  }

  /** The last finding, unless the server has logged anything since or was out of reach. */
  public @Nullable Finding finding() {
    return finding;
  }

  public Trail trail() {
    return trail;
  }

  public boolean busy() {
    return order != null;
  }

  public boolean changing() {
    return order != null && order.changes();
  }

  /** Tried and not reached, as opposed to not tried yet. */
  public boolean unreachable() {
    return snapshot == null && failure != null;
  }

  public @Nullable String failure() {
    return failure;
  }

  /** Orders that have failed in a row. */
  public int failures() {
    return failures;
  }

  /** The snapshot is no older than this. */
  public long askedAt() {
    return askedAt;
  }

  public long answeredAt() {
    return answeredAt;
  }

  /** When it was last told to change something. */
  public long changedAt() {
    return changedAt;
  }

  /** How long it has been out of reach or without a running receiver. */
  public long troubledFor(long now) {
    return troubleSince == null ? 0 : now - troubleSince;
  }

  /** How long it was seen to have transactions to apply without applying any. */
  public long stalledFor() {
    return answeredAt - appliedAt;
  }

  /** How long it was seen to receive nothing. */
  public long starvedFor() {
    return answeredAt - receivedAt;
  }

  /** It holds less of that server's than it did in the same run: somebody dropped its relay log. */
  public boolean forgot(String uuid) {
    return snapshot != null && !snapshot.held().contains(mostHeld.only(uuid));
  }

  /** What it had executed a moment before any other node's last routine reading. */
  public GtidSet executedEarlier() {
    return earlier;
  }

  /** Some of what it had executed before that moment. */
  public GtidSet executedBefore(long moment) {
    return earlierAt < moment ? earlier : GtidSet.EMPTY;
  }
}
