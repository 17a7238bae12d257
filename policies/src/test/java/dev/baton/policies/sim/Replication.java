package dev.baton.policies.sim;

import dev.baton.policies.observed.Channel;
import dev.baton.policies.value.BinlogPosition;
import dev.baton.policies.value.GtidSet;
import java.util.Map;

/** A server's channel: its receiver, its relay log and its applier. */
final class Replication {
  /** The account that replicas use before Baton adopts them. */
  static final String SHARED_LOGIN = "repl";

  private static final long RETRY_MILLIS = 1_000;
  private static final long NET_TIMEOUT_MILLIS = 4_000;
  private static final long DELAY_MILLIS = 1_500;
  private static final BinlogPosition NOWHERE = new BinlogPosition("", 4);
  private static final BinlogPosition OLDEST = new BinlogPosition("bin.0", 4);
  private static final Channel.Fault LOST = new Channel.Fault(2003, false, "cannot connect");
  private static final Channel.Fault DENIED = new Channel.Fault(1045, false, "login refused");
  private static final Channel.Fault GAP = new Channel.Fault(13114, true, "source sent 1236");
  private static final Channel.Fault DUPLICATE = new Channel.Fault(1062, true, "duplicate key");

  private final Cluster cluster;
  private final Mysqld server;
  private int applied;
  private long retryAt;
  private BinlogPosition read = NOWHERE;
  private Channel.Fault receiverFault;
  private Channel.Fault applierFault;

  Host source;
  String login = SHARED_LOGIN;
  Log relay = new Log();
  Dump dump;
  boolean receiving;
  boolean applying;
  boolean ackEnabled;
  boolean delayed;
  boolean stalled;
  boolean broken;

  /** When the receiver last got anything. */
  long fedAt;

  Replication(Cluster cluster, Mysqld server) {
    this.cluster = cluster;
    this.server = server;
  }

  boolean acking() {
    return dump != null && dump.acks;
  }

  void startReceiver() {
    if (source != null && !receiving) {
      receiving = true;
      receiverFault = null;
      retryAt = 0;
    }
  }

  void stopReceiver() {
    receiving = false;
    receiverFault = null;
    dump = null;
  }

  void startApplier() {
    applying = source != null;
    applierFault = null;
  }

  void pointAt(Host next, String nextLogin) {
    source = next;
    login = nextLogin;
    read = NOWHERE;
  }

  void dropRelayLog() {
    relay = new Log();
    applied = 0;
    read = NOWHERE;
    applierFault = null;
  }

  void die(boolean keepsRelayLog) {
    stopReceiver();
    applying = ackEnabled = false;
    applierFault = null;
    if (!keepsRelayLog) {
      dropRelayLog();
    }
  }

  void receive() {
    long now = cluster.time.now;
    if (dump == null && receiving && now >= retryAt) {
      connect(now);
    }
    if (dump == null) {
      return;
    }
    Mysqld from = dump.source;
    if (!from.host.reaches(server.host) || from.frozen) {
      if (now - dump.heardAt >= NET_TIMEOUT_MILLIS) {
        disconnect(LOST, now);
      }
    } else if (!from.dumps.contains(dump)) {
      disconnect(LOST, now);
    } else {
      dump.heardAt = now;
      if (dump.position < from.binlogSize() && !server.diskFull) {
        copy(from, now);
      }
    }
  }

  private void copy(Mysqld from, long now) {
    cluster.stir();
    if (cluster.time.oneIn(4)) {
      return;
    }
    for (; dump.position < from.binlogSize(); dump.position++) {
      Txn txn = from.binlog(dump.position);
      // A receiver drops what bears its own server id.
      if (!holdsGtid(txn) && txn.origin() != server.origin) {
        relay.add(txn);
      }
    }
    read = new BinlogPosition(dump.file, dump.position);
    fedAt = now;
  }

  private boolean holdsGtid(Txn txn) {
    return server.executed.hasGtid(txn.slot()) || relay.hasGtid(txn.slot());
  }

  private void connect(long now) {
    Mysqld from = source.mysqld;
    if (!server.host.talksTo(source) || !from.responds() || from.stopping) {
      disconnect(LOST, now);
    } else if (from.offline || !from.logins.contains(login)) {
      disconnect(DENIED, now);
    } else if (!canBeServedBy(from)) {
      receiving = false;
      receiverFault = GAP;
    } else {
      from.dumps.removeIf(old -> old.replica == server.host);
      dump = new Dump(from, server.host, login, ackEnabled);
      dump.heardAt = now;
      from.dumps.add(dump);
      receiverFault = null;
      read = OLDEST;
      cluster.stir();
    }
  }

  /** A source refuses a replica that needs what it purged, or has more of its own UUID than it. */
  private boolean canBeServedBy(Mysqld from) {
    GtidSet held = server.executed.gtids().union(relay.gtids());
    GtidSet ahead = held.only(from.run.uuid()).minus(from.executed.gtids());
    return held.contains(from.purged.gtids()) && ahead.count() <= from.waitingCommits();
  }

  private void disconnect(Channel.Fault why, long now) {
    dump = null;
    receiverFault = why;
    retryAt = now + RETRY_MILLIS;
  }

  /** The source side of semi-sync hangs an applier. */
  void apply() {
    if (!applying || stalled || server.waitCount > 0 || server.diskFull) {
      return;
    }
    if (applied < relay.size() && cluster.time.oneIn(3)) {
      cluster.stir();
      return;
    }
    for (; applied < relay.size(); applied++) {
      Txn txn = relay.txns.get(applied);
      if (delayed && cluster.time.now - txn.at() < DELAY_MILLIS) {
        return;
      }
      if (broken) {
        applying = false;
        applierFault = DUPLICATE;
        return;
      }
      if (!server.executed.hasGtid(txn.slot())) {
        server.executed.add(server.filtered && txn.kind() == Txn.Kind.WRITE ? txn.emptied() : txn);
        server.eventsEnabled &= txn.kind() != Txn.Kind.ENABLE_EVENTS;
        cluster.stir();
      }
    }
  }

  Channel channel() {
    if (source == null) {
      return null;
    }
    Channel.Receiver idle = receiving ? Channel.Receiver.CONNECTING : Channel.Receiver.STOPPED;
    return new Channel(
        source.member.host(),
        source.member.port(),
        login,
        true,
        dump != null ? Channel.Receiver.RUNNING : idle,
        applying,
        receiverFault,
        applierFault,
        relay.gtids(),
        read,
        read,
        null,
        delayed ? 3_600 : 0,
        Map.of());
  }
}
