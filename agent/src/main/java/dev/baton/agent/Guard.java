package dev.baton.agent;

import dev.baton.agent.config.HostConfig;
import dev.baton.agent.mysql.Endpoint;
import dev.baton.agent.mysql.Errors;
import dev.baton.agent.mysql.Fencing;
import dev.baton.agent.mysql.Line;
import dev.baton.agent.mysql.Session;
import dev.baton.agent.mysql.Snapshots;
import dev.baton.agent.store.ClusterStore;
import dev.baton.agent.store.Mirror;
import dev.baton.agent.store.View;
import dev.baton.agent.store.Zoo;
import dev.baton.policies.host.SelfFence;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.recorded.RecordMark;
import dev.baton.policies.recorded.Setting;
import dev.baton.policies.value.Durations;
import java.sql.SQLException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Fences this host's own server. It only ever closes it; opening is the leader's alone. */
final class Guard implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Guard.class);
  private static final long TICK_MILLIS = 100;
  private static final long REPLICA_TICK_MILLIS = 500;
  private static final long READ_MILLIS = 2_000;
  private static final long FENCE_MILLIS = 5_000;

  /** How long a superseded server may defy fencing before it is killed. */
  private static final long KILL_MILLIS = 15_000;

  private final HostConfig config;
  private final Zoo zoo;
  private final Mirror mirror;
  private final LocalServer server;
  private final Supplier<RecordMark> seen;
  private final Line line;
  private final CommitWatch commits;
  private long storeSeenAt = Threads.uptime();
  private long peerSeenAt = storeSeenAt;
  private long safeAt = storeSeenAt;
  private long tickMillis = TICK_MILLIS;
  private boolean fenced;
  private long lockSession;
  private @Nullable Line pendingLock;

  Guard(
      HostConfig config,
      Zoo zoo,
      Mirror mirror,
      LocalServer server,
      Heartbeat heartbeat,
      Supplier<RecordMark> seen) {
    this.config = config;
    this.zoo = zoo;
    this.mirror = mirror;
    this.server = server;
    this.seen = seen;
    this.line = new Line("guard", Endpoint.of(config, config.member()));
    this.commits = new CommitWatch(heartbeat, server, line);
  }

  boolean commitsStuck() {
    return commits.stuck() >= mirror.view().settings().millis(Setting.COMMIT_STALL);
  }

  /** Null unless commits have been waiting for acknowledgements for a while. */
  @Nullable String blockage() {
    long millis = commits.ackless();
    return millis < READ_MILLIS
        ? null
        : "commits have waited " + Durations.format(millis) + " for an acknowledgement";
  }

  void round() throws InterruptedException {
    Thread.sleep(tickMillis);
    commits.look();
    long now = Threads.uptime();
    if (zoo.isConnected()) {
      storeSeenAt = now;
      peerSeenAt = now;
    }
    View view = mirror.view();
    ClusterRecord record = view.record();
    boolean superseded = record != null && SelfFence.isSuperseded(config.node(), record);
    boolean reigns = record != null && record.primary().equals(config.node());
    tickMillis = record == null || reigns || superseded ? TICK_MILLIS : REPLICA_TICK_MILLIS;
    if (!superseded || view.isPaused()) {
      safeAt = now;
      fenced = false;
    }
    if (view.isPaused() || (!superseded && zoo.isConnected())) {
      // It would also hold back the change of login that lets an acker in again.
      withdrawLock();
    }
    if (record == null || view.isPaused()) {
      return;
    }
    Snapshot last = server.reading().snapshot();
    if (reigns && last != null && last.open() && isIsolated(view, record, now)) {
      fence("it has neither ZooKeeper nor its replicas");
      return;
    }
    if ((superseded && !fenced)
        || (last != null && SelfFence.isUsurping(config.node(), last, record, seen.get()))) {
      fenceIfUsurping();
    }
  }

  /** Waits for no ZooKeeper call. */
  private boolean isIsolated(View view, ClusterRecord record, long now) {
    if (now > storeSeenAt && now - peerSeenAt > 1_000 && anyPeerAnswers(view)) {
      peerSeenAt = now;
    }
    return SelfFence.isIsolated(
        record, view.settings(), now - storeSeenAt, commits.ackless(), now - peerSeenAt);
  }

  private boolean anyPeerAnswers(View view) {
    for (Member member : view.members().values()) {
      if (!member.name().equals(config.node())) {
        try (Line peer = new Line("peer", Endpoint.of(config, member))) {
          peer.run(500, Session::ping);
          return true;
        } catch (SQLException error) {
          if (Errors.isFromServer(error)) {
            return true;
          }
        } catch (InterruptedException stopped) {
          Thread.currentThread().interrupt();
        }
      }
    }
    return view.members().size() < 2;
  }

  private void fenceIfUsurping() throws InterruptedException {
    try {
      Snapshot snapshot = line.call(READ_MILLIS, session -> Snapshots.read(session, false));
      if (!snapshot.open()) {
        fenced = true;
        return;
      }
      // The mirror may trail a promotion of this very server; the latest record cannot.
      ClusterRecord record = new ClusterStore(zoo).latestRecord().orElse(null);
      if (record != null && SelfFence.isUsurping(config.node(), snapshot, record, seen.get())) {
        fence("the record does not name this run of it as the primary");
      } else {
        safeAt = Threads.uptime();
        Thread.sleep(1_000);
      }
    } catch (SQLException error) {
      killIfDefiant(error);
    } catch (Failure noStore) {
      LOG.debug("cannot confirm the record: {}", noStore.getMessage());
    }
  }

  private void fence(String why) throws InterruptedException {
    LOG.warn("fencing {}: {}", config.node(), why);
    try {
      withdrawLock();
      Line second = new Line("fence", line.endpoint());
      pendingLock = second;
      lockSession = line.call(FENCE_MILLIS, session -> Fencing.closeOwn(session, second));
      server.read();
    } catch (SQLException error) {
      LOG.warn("cannot fence: {}", Errors.explain(line.endpoint(), error));
      killIfDefiant(error);
    }
  }

  private void withdrawLock() throws InterruptedException {
    Line second = pendingLock;
    pendingLock = null;
    if (second != null) {
      second.close();
      try {
        line.run(READ_MILLIS, session -> Fencing.withdraw(session, lockSession));
      } catch (SQLException error) {
        LOG.debug("the lock is left to the leader: {}", Errors.explain(line.endpoint(), error));
      }
    }
  }

  private void killIfDefiant(SQLException error) throws InterruptedException {
    Mysqld process = server.mysqld();
    Snapshot last = server.reading().snapshot();
    // A run that has ended, or that has since been seen closed, is no danger.
    if (process == null || process.ending() != null || (last != null && !last.open())) {
      safeAt = Threads.uptime();
    } else if (Threads.uptime() - safeAt >= KILL_MILLIS && process.kill()) {
      LOG.error(
          "killed mysqld: it is superseded and could not be fenced ({})",
          Errors.explain(line.endpoint(), error));
    }
    Thread.sleep(Errors.isRefused(error) ? 1_000 : 0);
  }

  @Override
  public void close() {
    line.close();
  }
}
