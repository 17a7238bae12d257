package dev.baton.policies.host;

import dev.baton.policies.observed.Channel;
import dev.baton.policies.observed.Lagging;
import dev.baton.policies.observed.Lagging.Cause;
import dev.baton.policies.observed.Workload;
import dev.baton.policies.value.Durations;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** Explains one replica's lag from its last few readings, about a second apart. */
public final class LagMeter {
  /** Less than this needs no explaining. */
  public static final long NOTABLE_MILLIS = 1_000;

  private static final int WINDOW = 10;
  private static final long LONG_SECONDS = 2;

  private record Sample(long at, long lagMillis, Workload work) {}

  private final Deque<Sample> samples = new ArrayDeque<>();

  public void reset() {
    samples.clear();
  }

  /** {@code saturation} is the host's load average for each processor. */
  public Lagging read(long now, long lagMillis, Channel channel, Workload work, double saturation) {
    // A stall that has ended says nothing of the pace since.
    if (!samples.isEmpty() && lagMillis < samples.getLast().lagMillis()) {
      Sample peak = Collections.max(samples, Comparator.comparingLong(Sample::lagMillis));
      samples.removeIf(sample -> sample.at() < peak.at());
    }
    samples.addLast(new Sample(now, lagMillis, work));
    if (samples.size() > WINDOW) {
      samples.removeFirst();
    }
    Sample first = samples.getFirst();
    long gained = first.lagMillis() - lagMillis;
    long left = lagMillis - 1_000 * channel.delaySeconds();
    Long catchUp = gained > 0 && left > 0 ? Long.valueOf(left * (now - first.at()) / gained) : null;
    if (!channel.applying() || channel.receiver() == Channel.Receiver.STOPPED) {
      return new Lagging(
          Cause.STOPPED,
          "its " + (channel.applying() ? "receiver" : "applier") + " is stopped",
          null);
    }
    if (channel.delaySeconds() > 0 && left <= 2 * NOTABLE_MILLIS) {
      return new Lagging(
          Cause.DELAY, "it is meant to be " + seconds(channel.delaySeconds()) + " behind", null);
    }
    if (work.lockWait() != null) {
      return new Lagging(
          Cause.LOCK,
          "its applier is blocked ("
              + work.lockWait()
              + "); end the session there that holds the lock",
          null);
    }
    if (work.ddlSeconds() > 0) {
      return new Lagging(
          Cause.DDL,
          "it has been applying a schema change for " + seconds(work.ddlSeconds()),
          null);
    }
    if (work.transactionSeconds() >= LONG_SECONDS && work.busy() > 0) {
      return new Lagging(
          Cause.LARGE_TRANSACTION,
          "it has been applying one transaction for "
              + seconds(work.transactionSeconds())
              + ", "
              + work.rowsChanged()
              + " rows so far",
          null);
    }
    return ofThroughput(channel, work, saturation, catchUp);
  }

  private Lagging ofThroughput(
      Channel channel, Workload work, double saturation, @Nullable Long catchUp) {
    if (work.busy() == 0
        && (channel.applied().reaches(channel.read())
            || (samples.size() > 2
                && samples.stream().allMatch(sample -> sample.work().busy() == 0)))) {
      return new Lagging(
          Cause.NETWORK,
          "it has applied all that has arrived; the network or its source is what is slow",
          catchUp);
    }
    double clients =
        samples.stream().mapToInt(sample -> sample.work().clients()).average().orElse(0);
    double busy = samples.stream().mapToInt(sample -> sample.work().busy()).average().orElse(0);
    if (saturation > 1 && clients >= 1) {
      return new Lagging(
          Cause.LOAD,
          "its host is overloaded, with about "
              + Math.round(clients)
              + " clients' statements running; send it fewer reads",
          catchUp);
    }
    if (work.workers() == 1 || busy >= 0.75 * work.workers()) {
      return new Lagging(
          Cause.WORKERS,
          (work.workers() == 1
                  ? "it applies with one thread"
                  : "all its " + work.workers() + " workers are busy")
              + "; raise replica_parallel_workers",
          catchUp);
    }
    return new Lagging(
        Cause.LOAD,
        "the primary writes more than it can apply, and the transactions depend on each other too much for more workers to help",
        catchUp);
  }

  private static String seconds(long seconds) {
    return Durations.format(seconds * 1_000);
  }
}
