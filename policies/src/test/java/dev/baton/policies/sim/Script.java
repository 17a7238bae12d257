package dev.baton.policies.sim;

import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.Durability;
import dev.baton.policies.recorded.Ending;
import dev.baton.policies.recorded.NodeChange;
import dev.baton.policies.recorded.Operation;
import dev.baton.policies.recorded.Pause;
import dev.baton.policies.recorded.Request;
import dev.baton.policies.recorded.Setting;
import dev.baton.policies.value.BinlogPosition;
import dev.baton.policies.value.Incarnation;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Sorted;
import dev.baton.policies.value.Spelling;
import java.util.List;

/**
 * Faults and operators' acts, one line each. Random runs and transcripts speak the same language.
 *
 * <p>A line is a verb and its words. {@code primary}, {@code leader} and {@code candidate} may
 * stand for a host. A line that makes no sense at that moment, such as crashing a dead server, does
 * nothing.
 */
final class Script {
  private static final long SHUTDOWN_MILLIS = 200;

  private final Cluster cluster;
  private final Store store;
  private ClusterRecord backup;

  Script(Cluster cluster) {
    this.cluster = cluster;
    this.store = cluster.store;
  }

  void run(String line) {
    cluster.time.say(() -> "> " + line);
    List<String> words = List.of(line.split(" ", -1));
    switch (words.get(0)) {
      case "set" -> store.settings = store.settings.with(Setting.named(words.get(1)), words.get(2));
      case "switchover" -> ask(Request.Kind.SWITCHOVER, words);
      case "failover" -> ask(Request.Kind.FAILOVER, words);
      case "pause" -> store.pause = new Pause("", null);
      case "resume" -> store.pause = null;
      case "write" -> cluster.ledger.write();
      case "lag" -> cluster.laggy = true;
      case "heal" -> heal();
      case "zookeeper" -> zookeeper(words.get(1));
      default -> onHost(words.get(0), host(words.get(1)), words);
    }
    cluster.stir();
    cluster.notifyDaemons();
  }

  Host host(String word) {
    Operation operation = store.record == null ? null : store.record.operation();
    return switch (word) {
      case "primary" -> cluster.primary();
      case "leader" -> store.queue.isEmpty() ? cluster.primary() : store.queue.get(0).host;
      case "candidate" ->
          operation == null || operation.plan() == null
              ? cluster.hosts.get(1)
              : cluster.host(operation.plan().candidate());
      default -> cluster.host(word);
    };
  }

  private void ask(Request.Kind kind, List<String> words) {
    NodeName to = words.contains("to") ? host(after("to", words, "")).name : null;
    Request request = Request.of(kind, store.record.reign().term(), to, store.settings);
    store.ask(words.contains("accept-loss") ? request.acceptingLoss() : request);
  }

  /** {@code begun-long-ago} dates a comparison before any mark. */
  private void change(Host host, NodeChange.Action action, List<String> words) {
    long asOf = words.contains("begun-long-ago") ? 0 : store.record.revision();
    store.ask(
        Request.about(
            host.name, store.record.reign().term(), new NodeChange(action, asOf, "rows differ")));
  }

  /** The last step of a removal. The server and its daemon run on. */
  private void forget(Host host) {
    if (store.record.marks(host.name).removed()) {
      store.members = Sorted.with(store.members, host.name, null);
    }
  }

  private void heal() {
    cluster.laggy = false;
    for (Host host : cluster.hosts) {
      host.cuts.clear();
      host.cutFromStore = false;
    }
  }

  private void zookeeper(String what) {
    switch (what) {
      case "down" -> store.up = false;
      case "up" -> store.up = true;
      case "backup" -> backup = store.record;
      case "restore" -> restore();
      default -> throw new IllegalArgumentException("unknown: zookeeper " + what);
    }
  }

  /** Baton can tell only if some host knows better, so every host must have seen a later record. */
  private void restore() {
    if (backup != null
        && cluster.hosts.stream().allMatch(host -> host.seen.isAfter(backup.mark()))) {
      cluster.restoredRevision = backup.revision();
      store.restore(backup);
      backup = null;
    }
  }

  private void onHost(String verb, Host host, List<String> words) {
    Mysqld mysqld = host.mysqld;
    Replication channel = mysqld.replication;
    switch (verb) {
      case "is" -> Traits.give(cluster, host, words.subList(2, words.size()));
      case "crash" -> crash(host, mysqld.durability == Durability.NOTHING, words);
      case "power-off" -> powerOff(host, words);
      case "shutdown" -> shutdown(host);
      case "start" -> start(host);
      case "freeze" -> mysqld.frozen = mysqld.up;
      case "thaw" -> mysqld.frozen = false;
      case "fill-disk" -> mysqld.diskFull = true;
      case "free-disk" -> mysqld.diskFull = false;
      case "long-write" -> mysqld.longWrite = mysqld.open();
      case "end-write" -> mysqld.longWrite = false;
      case "kill-daemon" -> host.daemon = null;
      case "pause-daemon", "resume-daemon" -> {
        if (host.daemon != null) {
          host.daemon.paused = verb.equals("pause-daemon");
        }
      }
      case "depose" -> {
        if (host.daemon != null) {
          store.expire(host.daemon);
        }
      }
      case "drop" -> cut(host, host(words.get(2)), false);
      case "cut" -> cut(host, host(words.get(2)), true);
      case "cut-zookeeper" -> host.cutFromStore = true;
      case "isolate" -> isolate(words.stream().skip(1).map(this::host).toList());
      case "stall-applier" -> channel.stalled = true;
      case "break-applier" -> channel.broken = true;
      case "mend-applier" -> channel.stalled = channel.broken = false;
      case "stop-applier" -> channel.applying = false;
      case "stop-receiver" -> channel.stopReceiver();
      case "reset-replica" -> {
        cluster.invariants.resetUnnoticed.set(host.index);
        channel.stopReceiver();
        channel.applying = false;
        channel.dropRelayLog();
      }
      case "start-replica" -> {
        if (mysqld.responds()) {
          channel.startReceiver();
          channel.startApplier();
        }
      }
      case "errant" -> errant(host);
      case "node" -> change(host, Spelling.parse(NodeChange.Action.class, words.get(2)), words);
      case "forget" -> forget(host);
      case "purge" -> mysqld.purged = mysqld.executed.prefix(mysqld.executed.size());
      case "replace" -> replace(host, host(words.get(2)));
      case "rebuild" -> rebuild(host, words.contains("new-uuid"));
      default -> throw new IllegalArgumentException("unknown verb: " + verb);
    }
  }

  /** {@code losing N} is the tail that a server loses if its settings allow any loss. */
  private void crash(Host host, boolean lossy, List<String> words) {
    if (host.mysqld.up) {
      end(host, Ending.Kind.CRASHED, null);
      int tail = lossy ? Integer.parseInt(after("losing", words, "0")) : 0;
      host.mysqld.die(tail, words.contains("keeping-relay-log"));
    }
  }

  private static String after(String key, List<String> words, String otherwise) {
    return words.contains(key) ? words.get(words.indexOf(key) + 1) : otherwise;
  }

  private void powerOff(Host host, List<String> words) {
    crash(host, host.mysqld.durability != Durability.HOST_CRASH, words);
    host.up = false;
    host.daemon = null;
    host.boot = "boot " + cluster.newStamp();
  }

  private void start(Host host) {
    host.up = true;
    if (!host.mysqld.up) {
      host.mysqld.boot();
    }
    if (host.daemon == null) {
      host.daemon = new Daemon(cluster, host);
    }
  }

  /**
   * A shutdown says OK to waiting commits. Baton assumes that this never happens to a primary that
   * is cut off and unfenced, so unless the shutdown reaches the record in time, it is fenced first.
   */
  private void shutdown(Host host) {
    Mysqld mysqld = host.mysqld;
    if (!mysqld.responds() || mysqld.stopping) {
      return;
    }
    Incarnation run = mysqld.run;
    mysqld.stopping = true;
    mysqld.lock = null;
    end(host, Ending.Kind.STOPPING, null);
    cluster.time.after(
        SHUTDOWN_MILLIS,
        () -> {
          if (mysqld.up && mysqld.run.equals(run)) {
            ClusterRecord record = cluster.invariants.record;
            Ending recorded = record.reign().shutdown();
            Operation operation = record.operation();
            if (recorded != null
                && recorded.of().equals(run)
                && (operation == null || operation.plan() == null)) {
              mysqld.setSemiSync(0);
            }
            end(
                host,
                Ending.Kind.SHUT_DOWN,
                new BinlogPosition(mysqld.binlogName, mysqld.binlogSize()));
            mysqld.die(0, true);
            mysqld.synced = mysqld.executed.size();
            cluster.notifyDaemons();
          }
        });
  }

  private static void end(Host host, Ending.Kind kind, BinlogPosition logEnd) {
    if (host.daemon != null) {
      host.daemon.ending = new Ending(host.mysqld.run, kind, logEnd);
    }
  }

  private static void cut(Host from, Host to, boolean bothWays) {
    if (from != to) {
      from.cuts.set(to.index);
      if (bothWays) {
        to.cuts.set(from.index);
      }
    }
  }

  /** These hosts keep each other, and lose the rest and ZooKeeper. */
  private void isolate(List<Host> island) {
    for (Host inside : island) {
      inside.cutFromStore = true;
      for (Host other : cluster.hosts) {
        if (!island.contains(other)) {
          cut(inside, other, true);
        }
      }
    }
  }

  /**
   * Nothing that compares GTIDs could tell an errant write from a namesake. So it takes an unused
   * number, and its server keeps it until it is rebuilt under a new UUID.
   */
  private void errant(Host host) {
    Mysqld mysqld = host.mysqld;
    if (mysqld.responds()
        && mysqld.readOnly
        && mysqld.waitCount == 0
        && host != cluster.primary()
        && cluster.ledger.hasAllOwn(mysqld)
        && cluster.hasSpareOrigin()) {
      mysqld.errant = true;
      mysqld.commit(Txn.Kind.WRITE, 0, null);
      mysqld.release();
    }
  }

  /** Its data is gone, and it comes back as a copy of another server, under a new UUID. */
  private void replace(Host host, Host donor) {
    if (host.up
        && donor != host
        && !donor.mysqld.filtered
        && !donor.mysqld.errant
        && donor.mysqld.replication.dump != null
        && cluster.hasSpareOrigin()) {
      crash(host, false, List.of());
      host.mysqld.restoreFrom(donor.mysqld, true);
      host.mysqld.boot();
    }
  }

  private void rebuild(Host host, boolean newUuid) {
    Mysqld donor = cluster.primary().mysqld;
    if (host.up && donor.host != host && donor.open()) {
      crash(host, false, List.of());
      host.mysqld.restoreFrom(donor, newUuid && cluster.hasSpareOrigin());
      host.mysqld.boot();
      cluster.totals.rebuilds++;
    }
  }
}
