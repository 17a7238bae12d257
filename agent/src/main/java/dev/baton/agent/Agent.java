package dev.baton.agent;

import dev.baton.agent.config.HostConfig;
import dev.baton.agent.config.Security;
import dev.baton.agent.config.Traffic;
import dev.baton.agent.mysql.Endpoint;
import dev.baton.agent.mysql.Tls;
import dev.baton.agent.store.ClusterStore;
import dev.baton.agent.store.Mirror;
import dev.baton.agent.store.Zoo;
import dev.baton.policies.observed.Report;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.Operation;
import dev.baton.policies.recorded.RecordMark;
import dev.baton.policies.recorded.Rewind;
import dev.baton.policies.value.NodeName;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One host's duties: report, probe and fence. Starting or stopping it changes nothing in MySQL. */
public final class Agent implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Agent.class);
  private static final long REPORT_MILLIS = 1_000;

  /** By then the servers have followed the record, and a pause that it began is usually over. */
  private static final long AFTER_RECORD_MILLIS = 100;

  private record Lag(long millis, long at) {}

  private final NodeName self;
  private final Zoo zoo;
  private final Mirror mirror;
  private final StateDirectory state;
  private final Signal news = new Signal();
  private final Signal recordChanged = new Signal();
  private final Signal reread = new Signal();
  private final LocalServer server;
  private final Heartbeat heartbeat;
  private final DeathWatch deathWatch;
  private final Lookout lookout;
  private final LagWatch lagWatch;
  private final Warmer warmer;
  private final Guard guard;
  private final Rewinder rewinder;
  private final Courier courier;
  private final Security.@Nullable Trust trust;
  private final @Nullable AddressKeeper keeper;
  private final String hostBoot = hostBoot();
  private final List<Thread> duties = new ArrayList<>();
  private RecordMark seen;
  private RecordMark remembered;
  private volatile @Nullable Long lagMillis;
  private volatile @Nullable Lag lastLag;
  private volatile @Nullable String forgetful;

  public Agent(HostConfig config, Zoo zoo, Mirror mirror, StateDirectory state) {
    Endpoint endpoint = Endpoint.of(config, config.member());
    this.self = config.node();
    this.trust = endpoint.trust();
    this.zoo = zoo;
    this.mirror = mirror;
    this.state = state;
    this.seen = state.seen();
    this.remembered = seen;
    this.server =
        new LocalServer(endpoint, () -> mirror.view().namesAsPrimary(config.node()), news);
    this.heartbeat = new Heartbeat(endpoint, mirror, server);
    this.deathWatch = new DeathWatch(self, mirror, server);
    this.lookout = new Lookout(config, mirror, news);
    this.lagWatch = new LagWatch(endpoint);
    this.warmer = new Warmer(endpoint, mirror, server);
    this.guard = new Guard(config, zoo, mirror, server, heartbeat, this::seen);
    this.rewinder = new Rewinder(config, zoo, mirror, server, this::seen, news);
    this.courier = new Courier(config, zoo, mirror, server, news);
    Traffic.Address address = config.traffic().virtualIp();
    this.keeper =
        address == null
            ? null
            : new AddressKeeper(config, address, zoo, mirror, server, this::seen);
  }

  public void start() {
    mirror.onRecordChange(this::noteRecord);
    duties.add(Threads.repeat("record", this::passOnRecord));
    duties.add(Threads.repeat("death", deathWatch::round));
    duties.add(Threads.repeat("read", this::read));
    duties.add(Threads.repeat("report", this::report));
    duties.add(Threads.repeat("heartbeat", heartbeat::round));
    duties.add(Threads.repeat("lookout", lookout::round));
    duties.add(Threads.repeat("guard", guard::round));
    duties.add(Threads.repeat("bookmark", new Bookmarker(self, zoo, server)::round));
    duties.add(Threads.repeat("warm", warmer::round));
    duties.add(Threads.repeat("rewind", rewinder::round));
    duties.add(Threads.repeat("courier", courier::round));
    if (keeper != null) {
      duties.add(Threads.repeat("address", keeper::round));
    }
  }

  /** The latest record that this host has ever seen. */
  public synchronized RecordMark seen() {
    ClusterRecord record = mirror.view().record();
    if (record != null && record.mark().isAfter(seen)) {
      seen = record.mark();
    }
    return seen;
  }

  public boolean hasLostPrimary() {
    return lookout.sight(seen().term()).isLost();
  }

  /** The last lag that could be measured, growing by the second once a new measure is overdue. */
  @Nullable Long lagBound() {
    Lag last = lastLag;
    return last == null
        ? null
        : last.millis() + Math.max(0, Threads.uptime() - last.at() - 2 * REPORT_MILLIS);
  }

  /** Only the rescue of a dead server's log is urgent. */
  private void noteRecord() {
    recordChanged.raise();
    if (server.ending() != null) {
      courier.wake();
    }
  }

  /** Woken at once, these duties would take processor time from the pause. */
  private void passOnRecord() throws InterruptedException {
    recordChanged.await(Long.MAX_VALUE);
    Thread.sleep(AFTER_RECORD_MILLIS);
    courier.wake();
    rewinder.wake();
    heartbeat.wake();
    deathWatch.wake();
    lookout.wake();
    reread.raise();
  }

  private void read() throws InterruptedException {
    server.read();
    long asked = Threads.uptime();
    Long lag = lookout.lagMillis();
    lagMillis = lag;
    if (lag != null) {
      lastLag = new Lag(lag, asked);
    }
    lagWatch.look(lag, server.reading().snapshot());
    news.raise();
    remember();
    long due = Threads.uptime() + REPORT_MILLIS;
    // During an operation the leader reads for itself, and needs the processors.
    while (reread.await(due - Threads.uptime())) {
      ClusterRecord record = mirror.view().record();
      if (record == null || record.operation() == null) {
        return;
      }
    }
    ClusterRecord record = mirror.view().record();
    if (record != null && record.closesWrites()) {
      Thread.sleep(Operation.HUSH_MILLIS);
    }
  }

  private void remember() {
    RecordMark mark = seen();
    try {
      if (!mark.equals(remembered)) {
        state.remember(mark);
        remembered = mark;
        forgetful = null;
      }
    } catch (Failure unwritable) {
      forgetful = unwritable.getMessage();
    }
  }

  private void report() throws InterruptedException {
    news.await(REPORT_MILLIS + REPORT_MILLIS / 5);
    if (!zoo.isConnected() || mirror.view().record() == null) {
      return;
    }
    // Taken first, so that the reading is no older.
    Rewind.Outcome rewound = rewinder.outcome();
    LocalServer.Reading reading = server.reading();
    Mysqld process = server.mysqld();
    RecordMark mark = seen();
    Report report =
        new Report(
            reading.snapshot(),
            reading.trouble(),
            lagMillis,
            mark,
            lookout.sight(mark.term()),
            server.ending(),
            guard.commitsStuck(),
            process != null && process.isDiskFull(),
            hostBoot,
            Stream.of(
                    server.blindness(),
                    guard.blockage(),
                    rewinder.trouble(),
                    forgetful,
                    Tls.problem(reading.snapshot(), trust),
                    keeper == null ? null : keeper.problem())
                .filter(Objects::nonNull)
                .toList(),
            rewound,
            courier.delivered(),
            lagWatch.lagging(),
            process == null ? 0 : process.logBytes());
    try {
      new ClusterStore(zoo).publish(self, report);
    } catch (Failure lost) {
      LOG.debug("report not delivered: {}", lost.getMessage());
    }
  }

  private static String hostBoot() {
    try {
      return Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).strip();
    } catch (IOException unknown) {
      return "";
    }
  }

  @Override
  public void close() {
    duties.forEach(Thread::interrupt);
    guard.close();
    lookout.close();
    lagWatch.close();
    heartbeat.close();
    server.close();
  }
}
