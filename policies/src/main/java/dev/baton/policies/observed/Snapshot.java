package dev.baton.policies.observed;

import dev.baton.policies.recorded.Durability;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.value.GtidSet;
import dev.baton.policies.value.Incarnation;
import org.jspecify.annotations.Nullable;

/**
 * One reading of a mysqld.
 *
 * @param series the major and minor version, such as 804
 * @param readOnly {@code read_only} and {@code super_read_only} are both on. The second alone reads
 *     as on while its SET is still blocked behind commits.
 * @param writable {@code read_only} is off
 * @param filtered it does not apply and log everything that it receives
 * @param term the latest term in its heartbeat table
 * @param beatAt when its latest heartbeat was written, in epoch microseconds
 * @param survey read after the rest, when asked for
 * @param log null with {@code gtid_mode=ON}; otherwise its GTID sets are empty until charted
 */
public record Snapshot(
    Incarnation incarnation,
    int series,
    boolean readOnly,
    boolean writable,
    boolean offline,
    Durability durability,
    boolean filtered,
    long term,
    long beatAt,
    GtidSet executed,
    GtidSet purged,
    SemiSync semiSync,
    @Nullable Channel channel,
    @Nullable Survey survey,
    @Nullable LogState log) {

  public String uuid() {
    return incarnation.uuid();
  }

  public GtidSet received() {
    return channel == null ? GtidSet.EMPTY : channel.received();
  }

  /** Everything that it has applied or has yet to apply. */
  public GtidSet held() {
    return executed.union(received());
  }

  /** Its applier has nothing left to do, short of a transaction that was only half received. */
  public boolean drained() {
    return channel == null
        || (log == null
            ? executed.contains(channel.received())
            : channel.read().file().isEmpty() || channel.applied().reaches(channel.read()));
  }

  public Snapshot holding(GtidSet nextExecuted, GtidSet nextReceived) {
    return new Snapshot(
        incarnation,
        series,
        readOnly,
        writable,
        offline,
        durability,
        filtered,
        term,
        beatAt,
        nextExecuted,
        GtidSet.EMPTY,
        semiSync,
        channel == null ? null : channel.with(nextReceived, channel.applied()),
        survey,
        log);
  }

  public Snapshot with(Trail trail) {
    return log == null
        ? this
        : new Snapshot(
            incarnation,
            series,
            readOnly,
            writable,
            offline,
            durability,
            filtered,
            term,
            beatAt,
            executed,
            purged,
            semiSync,
            channel,
            survey,
            new LogState(log.end(), log.sourceUuid(), log.lenient(), trail));
  }

  public Channel.Receiver receiver() {
    return channel == null ? Channel.Receiver.STOPPED : channel.receiver();
  }

  /** It receives nothing, and a stray START REPLICA would not make it acknowledge. */
  public boolean deaf() {
    return receiver() == Channel.Receiver.STOPPED && !semiSync.mayAck();
  }

  public boolean applying() {
    return channel != null && channel.applying();
  }

  public boolean delayed() {
    return channel != null && channel.delaySeconds() > 0;
  }

  public boolean receivesFrom(Member source) {
    return channel != null
        && channel.receiver() == Channel.Receiver.RUNNING
        && channel.pointsAt(source);
  }

  public boolean open() {
    return writable && !offline;
  }
}
