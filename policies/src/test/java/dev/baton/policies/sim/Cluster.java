package dev.baton.policies.sim;

import dev.baton.policies.command.Command;
import dev.baton.policies.host.SilenceMeter;
import dev.baton.policies.leader.Reason;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Sorted;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The simulated world: hosts, ZooKeeper and clients on one timeline. */
final class Cluster {
  static final int MOST_NODES = 7;

  /** The longest tick that a {@link SilenceMeter} counts in full. */
  private static final long TICK_MILLIS = 150;

  final Timeline time;
  final Totals totals;
  final Store store = new Store(this);
  final Ledger ledger = new Ledger(this);
  final Invariants invariants = new Invariants(this);
  final Outsiders outsiders = new Outsiders(this);
  final List<Host> hosts = new ArrayList<>();
  List<Errand> blocked = new ArrayList<>();

  /** Hears of each write to the record and each command, right after it. */
  Consumer<String> onMilestone = unused -> {};

  /** Hears of each new reason, command and self-fence. */
  Consumer<String> journal;

  /** Orders and writes are held up on their way, some beyond their deadlines. */
  boolean laggy;

  long restoredRevision = -1;
  private int origins;
  private long stamps;
  private boolean stirred;
  private boolean notified;

  /** Plain replication from the first host, with no daemon yet. */
  Cluster(Timeline time, Totals totals, int nodes) {
    this.time = time;
    this.totals = totals;
    for (int i = 0; i < nodes; i++) {
      hosts.add(new Host(this, i));
    }
    for (Host host : hosts) {
      host.mysqld.boot();
      if (host.index > 0) {
        host.mysqld.replication.pointAt(hosts.get(0), Replication.SHARED_LOGIN);
        host.mysqld.replication.startReceiver();
        host.mysqld.replication.startApplier();
      }
    }
  }

  /** Adopts the cluster and starts the daemons. */
  void init() {
    init(hosts.size());
  }

  /** The hosts after the first so many go on replicating, and are no members until they join. */
  void init(int members) {
    store.members = Map.of();
    flow();
    adopt(hosts.get(0), 1);
    hosts.subList(0, members).forEach(this::join);
    time.after(0, this::tick);
  }

  void join(Host host) {
    store.members = Sorted.with(store.members, host.name, host.member);
    host.daemon = new Daemon(this, host);
  }

  void adopt(Host primary, long term) {
    ClusterRecord record =
        ClusterRecord.adopt(primary.name, primary.mysqld.snapshot(false), term, 0);
    store.record = store.record == null ? record : record.succeeding(store.record);
    invariants.recorded(store.record);
    primary.mysqld.offline = false;
    ledger.opened(primary.mysqld, term);
  }

  Host host(NodeName name) {
    return host(name.value());
  }

  Host host(String name) {
    return hosts.get(name.charAt(2) - '1');
  }

  Host primary() {
    return host(invariants.record.primary());
  }

  /** The leadership that can write the record, or null. */
  Leader leader() {
    Leader leader = store.queue.isEmpty() ? null : store.queue.get(0).leader;
    return leader != null && leader.holdsEpoch() ? leader : null;
  }

  int newOrigin() {
    return ++origins;
  }

  boolean hasSpareOrigin() {
    return origins + MOST_NODES + 1 < Txn.ORIGINS;
  }

  long newStamp() {
    return ++stamps;
  }

  void run(long millis) {
    runUntil(() -> false, millis);
  }

  /** False if the time ran out first. */
  boolean runUntil(BooleanSupplier done, long millis) {
    long end = time.now + millis;
    while (!done.getAsBoolean()) {
      if (time.now >= end) {
        return false;
      }
      time.step();
      totals.steps++;
      invariants.check();
    }
    return true;
  }

  private void tick() {
    time.after(TICK_MILLIS, this::tick);
    store.tick();
    flow();
    for (Host host : hosts) {
      if (host.daemon != null && host.daemon.runs()) {
        host.daemon.tick();
      }
    }
    if (time.oneIn(2)) {
      ledger.write();
    }
  }

  /** Data may be able to move. */
  void stir() {
    if (!stirred) {
      stirred = true;
      time.after(
          1,
          () -> {
            stirred = false;
            flow();
          });
    }
  }

  /** Moves transactions and acknowledgements one hop. */
  private void flow() {
    for (Host host : hosts) {
      if (host.mysqld.responds()) {
        host.mysqld.replication.receive();
      }
    }
    for (Host host : hosts) {
      if (host.mysqld.responds()) {
        hearReplicas(host.mysqld);
        host.mysqld.release();
        host.mysqld.replication.apply();
      }
    }
    if (!blocked.isEmpty()) {
      List<Errand> errands = blocked;
      blocked = new ArrayList<>();
      for (Errand errand : errands) {
        if (!errand.poll()) {
          blocked.add(errand);
        }
      }
    }
  }

  /** A source learns that a replica has gone only after the acknowledgements it had sent. */
  private static void hearReplicas(Mysqld source) {
    for (int i = source.dumps.size() - 1; i >= 0; i--) {
      Dump dump = source.dumps.get(i);
      if (dump.replica.reaches(source.host)) {
        if (dump.acks) {
          source.acknowledge(dump.replica, dump.position);
        }
        if (dump.replica.mysqld.replication.dump != dump) {
          source.dumps.remove(i);
        }
      }
    }
  }

  /** Watches fire a moment after the change. */
  void notifyDaemons() {
    if (!notified) {
      notified = true;
      time.after(
          1,
          () -> {
            notified = false;
            for (Host host : hosts) {
              if (host.daemon != null && host.daemon.runs()) {
                host.daemon.wake();
              }
            }
          });
    }
  }

  /** A write races with many a step of the protocol. */
  void milestone(String what) {
    if (time.oneIn(4)) {
      ledger.write();
    }
    invariants.check();
    onMilestone.accept(what);
  }

  void decided(Host leader, Reason reason) {
    time.say(() -> leader + " " + reason.kind() + " " + reason.text());
    if (journal != null) {
      journal.accept(reason.text());
    }
  }

  void commanded(Host target, Command command, boolean late) {
    Supplier<String> text = () -> target + " " + describe(command);
    time.say(() -> "  " + text.get() + (late ? " (late)" : ""));
    if (journal != null) {
      journal.accept(text.get());
    }
  }

  private static String describe(Command command) {
    return command instanceof Command.Follow follow
        ? "Follow "
            + follow.source().name()
            + (follow.acks() ? " acking" : "")
            + (follow.dropRelayLog() ? " afresh" : "")
        : command.toString().replace("[]", "");
  }

  void note(String text) {
    time.say(() -> text);
    if (journal != null) {
      journal.accept(text);
    }
  }
}
