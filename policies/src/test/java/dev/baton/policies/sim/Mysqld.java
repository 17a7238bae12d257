package dev.baton.policies.sim;

import dev.baton.policies.observed.SemiSync;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.observed.Survey;
import dev.baton.policies.recorded.Durability;
import dev.baton.policies.recorded.ScheduledEvent;
import dev.baton.policies.value.Incarnation;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** One server: its binary log, its commits that wait for acknowledgements, and its switches. */
final class Mysqld {
  static final List<ScheduledEvent> EVENTS = List.of(new ScheduledEvent("shop", "nightly"));

  /** A logged transaction that is not yet committed. A killed one has lost its client. */
  private static final class Commit {
    final Txn txn;
    Consumer<Boolean> client;

    Commit(Txn txn, Consumer<Boolean> client) {
      this.txn = txn;
      this.client = client;
    }
  }

  final Host host;
  final Replication replication;
  final Set<String> logins = new HashSet<>(Set.of(Replication.SHARED_LOGIN));
  final List<Dump> dumps = new ArrayList<>();
  private final Cluster cluster;
  private final List<Commit> waiting = new ArrayList<>();
  private final int[] acknowledged = new int[Cluster.MOST_NODES];
  private int nextNumber = 1;

  int origin;
  Incarnation run;
  String binlogName;
  Log executed = new Log();
  Log purged = new Log();
  Durability durability = Durability.HOST_CRASH;
  int series = 804;
  boolean filtered;
  boolean errant;
  boolean logsStatements;
  boolean eventsEnabled;
  boolean up;
  boolean stopping;
  boolean frozen;
  boolean diskFull;
  boolean longWrite;
  boolean readOnly;
  boolean offline;
  int waitCount;

  /** The session whose SET super_read_only is blocked. New writes queue behind it. */
  Object closing;

  /** How much of the log a shutdown or a restore has put safely on disk. */
  int synced;

  /** The session that holds the named lock. */
  Object lock;

  /** The session of a rescue. */
  Object rescuer;

  /** What its files held when it last died, while its host is up. */
  Log logAtDeath;

  /** The term in which this run was last opened; clients write only where it is set. */
  long term;

  /** The salvage whose undo it has committed. */
  String undone;

  /** Set while its GTIDs do not say what its rows are. */
  Log rowsAfterUndo;

  Mysqld(Cluster cluster, Host host) {
    this.cluster = cluster;
    this.host = host;
    this.origin = cluster.newOrigin();
    this.replication = new Replication(cluster, this);
  }

  void boot() {
    run = new Incarnation(Txn.UUIDS.get(origin), cluster.newStamp());
    binlogName = "bin." + run.startedAt();
    up = true;
    readOnly = true;
    nextNumber = 1;
  }

  /** Recovery commits whatever was logged, less a tail that never reached the disk. */
  void die(int lostTail, boolean keepsRelayLog) {
    killSessions();
    setSemiSync(0);
    logAtDeath = executed.prefix(executed.size());
    rescuer = null;
    if (lostTail > 0 && !errant) {
      executed =
          executed.prefix(Math.max(Math.max(synced, purged.size()), executed.size() - lostTail));
    }
    replication.die(keepsRelayLog && lostTail == 0);
    dumps.clear();
    Arrays.fill(acknowledged, 0);
    up = stopping = frozen = offline = longWrite = false;
    readOnly = true;
    closing = lock = null;
    term = 0;
  }

  /** Takes a dead server's data from another, with no binary log. */
  void restoreFrom(Mysqld donor, boolean newUuid) {
    executed = donor.executed.prefix(donor.executed.size());
    purged = executed.prefix(executed.size());
    synced = executed.size();
    origin = newUuid || errant ? cluster.newOrigin() : origin;
    errant = false;
    undone = null;
    rowsAfterUndo = null;
    eventsEnabled = false;
    logins.clear();
    logins.addAll(donor.logins);
    replication.dropRelayLog();
  }

  /** A reset: its binary logs are gone, and it will use its own numbers again. */
  void keepOnly(Log kept) {
    executed = kept;
    purged = kept.prefix(kept.size());
    synced = kept.size();
    nextNumber = 1;
    Arrays.fill(acknowledged, 0);
  }

  boolean responds() {
    return up && !frozen;
  }

  boolean open() {
    return up && !readOnly && !offline;
  }

  boolean takesWrites() {
    return responds() && !stopping && !readOnly && closing == null && !diskFull;
  }

  /** Logs a transaction under the first free number. The client hears true for OK. */
  Txn commit(Txn.Kind kind, long rowTerm, Consumer<Boolean> client) {
    while (executed.hasGtid(nextNumber * Txn.ORIGINS + origin)) {
      nextNumber++;
    }
    Txn txn = cluster.ledger.newTxn(origin, nextNumber++, kind, rowTerm);
    log(txn, client);
    return txn;
  }

  void log(Txn txn, Consumer<Boolean> client) {
    waiting.add(new Commit(txn, client));
    cluster.stir();
  }

  int waitingCommits() {
    return waiting.size();
  }

  int binlogSize() {
    return executed.size() + waiting.size();
  }

  Txn binlog(int position) {
    return position < executed.size()
        ? executed.txns.get(position)
        : waiting.get(position - executed.size()).txn;
  }

  /** Acknowledgements are kept by server, and count whoever sent them. */
  void acknowledge(Host replica, int position) {
    acknowledged[replica.index] = Math.max(acknowledged[replica.index], position);
  }

  /** Commits what has its acknowledgements, and lets a blocked read-only switch through. */
  void release() {
    while (!waiting.isEmpty() && acknowledgements(executed.size() + 1) >= waitCount) {
      Commit commit = waiting.remove(0);
      executed.add(commit.txn);
      eventsEnabled |= commit.txn.kind() == Txn.Kind.ENABLE_EVENTS;
      cluster.stir();
      if (commit.client != null) {
        commit.client.accept(true);
      }
    }
    if (closing != null && waiting.isEmpty() && !longWrite) {
      closing = null;
      readOnly = true;
    }
  }

  private int acknowledgements(int position) {
    int count = 0;
    for (int reached : acknowledged) {
      count += reached >= position ? 1 : 0;
    }
    return count;
  }

  /** Switching it off says OK to every waiting commit that still has a client. */
  void setSemiSync(int count) {
    waitCount = count;
    release();
  }

  /** Their commits go on waiting, and commit later all the same. */
  private void killSessions() {
    longWrite = false;
    for (Commit commit : waiting) {
      if (commit.client != null) {
        commit.client.accept(false);
        commit.client = null;
      }
    }
  }

  /** Offline mode, which cuts off replicas too, and no session left behind a pending read-only. */
  void fence(Object session) {
    offline = true;
    closing = readOnly ? null : session;
    killSessions();
    dumps.clear();
    release();
    cluster.stir();
  }

  Snapshot snapshot(boolean withSurvey) {
    SemiSync semiSync =
        new SemiSync(
            waitCount > 0,
            waitCount > 0,
            Math.max(1, waitCount),
            replication.ackEnabled,
            replication.acking());
    return new Snapshot(
        run,
        series,
        readOnly,
        !readOnly,
        offline,
        durability,
        filtered,
        executed.term(),
        0,
        executed.gtids(),
        purged.gtids(),
        semiSync,
        replication.channel(),
        withSurvey ? survey() : null,
        null);
  }

  private Survey survey() {
    List<String> readers = new ArrayList<>(dumps.size());
    int acking = 0;
    for (Dump dump : dumps) {
      readers.add(dump.login);
      acking += dump.acks ? 1 : 0;
    }
    return new Survey(
        Set.of(logins.toArray(String[]::new)),
        readers,
        acking,
        eventsEnabled ? EVENTS : List.of(),
        longWrite ? List.of("a long UPDATE") : List.of(),
        List.of(),
        executed.beats());
  }
}
