package dev.baton.policies.observed;

import dev.baton.policies.command.Goal;
import dev.baton.policies.command.Write;
import dev.baton.policies.value.GtidSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What one leadership has learnt through its second connection to a server, for logged writes. */
public final class Writer {
  private static final long RETRY_MILLIS = 500;

  private @Nullable Write write;
  private long revision;
  private long eventsTerm;
  private long eventsAt;
  private @Nullable Barrier barrier;
  private @Nullable String failure;
  private long answeredAt = Long.MIN_VALUE / 2;

  /**
   * A marker that has committed on the primary. It stands behind every write that had been
   * acknowledged by anyone when it was issued, so a replica that holds it holds them.
   *
   * @param goals the changes that only lacked a barrier when it was issued
   * @param revision the record that it was issued under; any change to the record voids it
   */
  public record Barrier(Set<Goal> goals, long revision, GtidSet gtids, long at) {}

  public void sent(Write next, long recordRevision) {
    write = next;
    revision = recordRevision;
    barrier = null;
  }

  /** The write committed, after which the server had executed these transactions. */
  public void committed(GtidSet executed, long now) {
    if (write instanceof Write.Mark mark) {
      barrier = new Barrier(mark.goals(), revision, executed, now);
    }
    if (write instanceof Write.EnableEvents events) {
      eventsTerm = events.term();
      eventsAt = now;
    }
    end(null, now);
  }

  /** Refused or unknown. */
  public void failed(String why, long now) {
    end(why, now);
  }

  private void end(@Nullable String why, long now) {
    write = null;
    failure = why;
    answeredAt = now;
  }

  public boolean ready(long now) {
    return write == null && (failure == null || now - answeredAt >= RETRY_MILLIS);
  }

  public boolean enabledEventsBefore(long term, long moment) {
    return eventsTerm == term && eventsAt < moment;
  }

  public @Nullable Barrier barrierUnder(long recordRevision) {
    return barrier != null && barrier.revision() == recordRevision ? barrier : null;
  }
}
