package dev.baton.policies.sim;

import dev.baton.policies.host.SelfFence;
import dev.baton.policies.host.SilenceMeter;
import dev.baton.policies.observed.Report;
import dev.baton.policies.observed.Sight;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.Ending;
import dev.baton.policies.recorded.Pause;
import dev.baton.policies.recorded.Setting;
import dev.baton.policies.recorded.Settings;
import dev.baton.policies.value.Incarnation;
import java.util.Objects;

/** One run of a host's daemon: it probes, reports, fences, and leads when it is elected. */
final class Daemon {
  private static final long REPORT_MILLIS = 1_000;
  private static final long HEARTBEAT_MILLIS = 300;
  private static final long FENCE_MILLIS = 1_000;

  final Host host;
  private final Cluster cluster;
  private final Timeline time;
  private final Store store;
  private final Mysqld mysqld;
  private final Rewinder rewinder;
  private final Courier courier;
  private ClusterRecord record;
  private Settings settings;
  private Pause pause;
  private SilenceMeter meter;
  private Sight sight = Sight.UNSURE;
  private Report reported;
  private long reportedAt;
  private long probedAt;
  private long beatAt;
  private boolean beating;
  private long storeAt;
  private long ackAt;
  private long peerAt;
  private long roomAt;
  private int executedBefore;

  Leader leader;
  Ending ending;
  boolean paused;
  long pingedAt;

  Daemon(Cluster cluster, Host host) {
    this.cluster = cluster;
    this.host = host;
    this.time = cluster.time;
    this.store = cluster.store;
    this.mysqld = host.mysqld;
    this.rewinder = new Rewinder(cluster, host);
    this.courier = new Courier(cluster, host);
    storeAt = ackAt = peerAt = roomAt = time.now;
  }

  boolean runs() {
    return host.daemon == this && !paused;
  }

  boolean connected() {
    return runs() && store.up && !host.cutFromStore;
  }

  void tick() {
    listen();
    if (record != null) {
      probe();
      guard();
      rewinder.step(connected() && (pause == null || !pause.holdsAt(time.now)) ? record : null);
      courier.step(connected() ? store.record : null);
      beat();
    }
    wake();
  }

  /** Something changed in ZooKeeper or on this host. */
  void wake() {
    listen();
    if (connected()) {
      report();
    }
    if (leader == null && connected() && store.elects(this)) {
      ClusterRecord next = store.record.withEpoch(store.record.epoch() + 1);
      store.write(this, store.record, next);
      leader = new Leader(cluster, this, next);
    }
    if (leader != null) {
      leader.wake();
    }
  }

  /** Takes in what its watches deliver. */
  void listen() {
    if (!connected()) {
      return;
    }
    if (record == null || record.reign().term() != store.record.reign().term()) {
      meter = new SilenceMeter(time.now);
      sight = Sight.UNSURE;
      probedAt = time.now;
    }
    record = store.record;
    settings = store.settings;
    pause = store.pause;
    storeAt = time.now;
    if (record.mark().isAfter(host.seen)) {
      host.seen = record.mark();
    }
  }

  private void probe() {
    Host primary = cluster.host(record.primary());
    Replication channel = mysqld.replication;
    boolean talks = host.talksTo(primary);
    boolean listens = primary.mysqld.up && !primary.mysqld.stopping;
    if ((talks && listens && !primary.mysqld.frozen)
        || (channel.source == primary && channel.fedAt > probedAt)) {
      meter.alive(time.now);
    } else if (talks && listens) {
      meter.handshake();
    } else if (talks) {
      meter.refused();
    }
    probedAt = time.now;
    sight = meter.read(time.now, settings);
  }

  private boolean reigns() {
    return record.primary().equals(host.name) && record.reign().incarnation().equals(mysqld.run);
  }

  private void guard() {
    if (mysqld.waitingCommits() == 0 || mysqld.executed.size() != executedBefore) {
      ackAt = time.now;
    }
    executedBefore = mysqld.executed.size();
    roomAt = mysqld.diskFull && mysqld.open() ? roomAt : time.now;
    if (!mysqld.open() || mysqld.frozen || (pause != null && pause.holdsAt(time.now))) {
      peerAt = time.now;
      return;
    }
    for (Host other : cluster.hosts) {
      peerAt = other != host && host.talksTo(other) ? time.now : peerAt;
    }
    long now = time.now;
    if (reigns()
        ? SelfFence.isIsolated(record, settings, now - storeAt, now - ackAt, now - peerAt)
        : connected()
            && SelfFence.isUsurping(host.name, mysqld.snapshot(false), record, host.seen)) {
      cluster.note(host + " fences itself");
      mysqld.fence(this);
      finishFence(mysqld.run, now + FENCE_MILLIS);
    }
  }

  /** Its read-only switch waits only so long, and then it sets offline mode once more. */
  private void finishFence(Incarnation run, long deadline) {
    if (mysqld.closing == this && time.now < deadline) {
      time.after(50, () -> finishFence(run, deadline));
    } else if (mysqld.up && mysqld.run.equals(run)) {
      mysqld.closing = mysqld.closing == this ? null : mysqld.closing;
      mysqld.offline = true;
      mysqld.dumps.clear();
    }
  }

  private void beat() {
    if (!beating && time.now - beatAt >= HEARTBEAT_MILLIS && reigns() && mysqld.takesWrites()) {
      beating = true;
      beatAt = time.now;
      mysqld.commit(Txn.Kind.HEARTBEAT, record.reign().term(), ok -> beating = false);
    }
  }

  private void report() {
    boolean joins = !store.queue.contains(this);
    boolean readable = mysqld.responds() && !mysqld.stopping;
    boolean stuck = time.now - roomAt >= settings.millis(Setting.COMMIT_STALL) && mysqld.diskFull;
    if (joins
        || time.now - reportedAt >= REPORT_MILLIS
        || reported.sight() != sight
        || reported.seen().term() != host.seen.term()
        || !Objects.equals(reported.ending(), ending)
        || !Objects.equals(reported.rewound(), rewinder.outcome)
        || !Objects.equals(reported.delivered(), courier.delivered)
        || reported.commitsStuck() != stuck
        || (reported.snapshot() != null) != readable) {
      reported =
          new Report(
              readable ? mysqld.snapshot(false) : null,
              readable ? null : "mysqld does not answer",
              0L,
              host.seen,
              sight,
              ending,
              stuck,
              mysqld.diskFull,
              host.boot,
              rewinder.problems(),
              rewinder.outcome,
              courier.delivered,
              null,
              0);
      reportedAt = time.now;
      store.publish(host.name, reported);
    }
    if (joins) {
      pingedAt = time.now;
      store.enqueue(this);
    }
  }
}
