package dev.baton.policies.sim;

import dev.baton.policies.value.GtidSet;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The clients, and the promise made to them. Its one exception is a term whose end the record
 * declares lossy, in {@code Plan.leftBehind}.
 */
final class Ledger {
  /** The ids of the writes that were told OK and have not been given up on record. */
  final BitSet promised = new BitSet();

  /** The ids of all that were told OK, given up or not. */
  final BitSet toldOk = new BitSet();

  private final Cluster cluster;
  private final List<Txn> txns = new ArrayList<>();
  private final BitSet lossyTerms = new BitSet();
  private final Map<Long, GtidSet> inherited = new HashMap<>();
  private long openTerm;

  Ledger(Cluster cluster) {
    this.cluster = cluster;
  }

  Txn newTxn(int origin, int number, Txn.Kind kind, long term) {
    Txn txn = new Txn(txns.size(), origin, number, kind, term, cluster.time.now);
    txns.add(txn);
    return txn;
  }

  /** Whether a server has every GTID that was ever issued under its UUID. */
  boolean hasAllOwn(Mysqld server) {
    return txns.stream()
        .allMatch(txn -> txn.origin() != server.origin || server.executed.hasGtid(txn.slot()));
  }

  Txn txn(int id) {
    return txns.get(id);
  }

  /** No loss: a primary opens with every acknowledged write itself, not just with its GTID. */
  void opened(Mysqld server, long term) {
    if (server.rowsAfterUndo != null) {
      throw new Violation("Rewind", server.host + " opens halfway through its rewind");
    }
    server.readOnly = false;
    server.term = term;
    if (term >= openTerm) {
      openTerm = term;
      requireAllOn(server);
    }
  }

  /**
   * Clients know nothing of the record: they write wherever a server once opened still lets them.
   */
  void write() {
    for (Host host : cluster.hosts) {
      Mysqld server = host.mysqld;
      if (server.term > 0
          && server.takesWrites()
          && !server.offline
          && server.waitingCommits() < 4) {
        int id = txns.size();
        boolean rival = server.term < openTerm;
        server.commit(
            Txn.Kind.WRITE,
            server.term,
            ok -> {
              if (ok) {
                acknowledged(host, txn(id), rival);
              }
            });
      }
    }
  }

  /**
   * Freeze. An acknowledgement that was already on the wire can reach a superseded primary at any
   * time, so it may say OK to a write that its successor opened with, and to no other.
   */
  private void acknowledged(Host host, Txn txn, boolean rival) {
    cluster.totals.acknowledged++;
    toldOk.set(txn.id());
    GtidSet floor = inherited.get(txn.term());
    if (floor == null) {
      promised.set(txn.id());
      cluster.invariants.promised(txn);
    } else if (lossyTerms.get((int) txn.term())) {
      cluster.totals.givenUp += floor.contains(txn.gtid()) ? 0 : 1;
    } else if (rival) {
      cluster.totals.doublePrimaries++;
      throw new Violation(
          "One primary", host + " took and acknowledged " + txn + " beside another");
    } else if (!floor.contains(txn.gtid())) {
      cluster.totals.lost++;
      throw new Violation("Freeze", "superseded " + host + " acknowledged " + txn);
    }
  }

  /** A term has ended, and the next is to open with this floor. */
  void succeeded(long term, GtidSet floor, boolean lossy) {
    inherited.put(term, floor);
    if (lossy) {
      lossyTerms.set((int) term);
      for (int id : promised.stream().toArray()) {
        if (!floor.contains(txn(id).gtid())) {
          promised.clear(id);
          cluster.totals.givenUp++;
        }
      }
    }
  }

  void requireAllOn(Mysqld primary) {
    BitSet missing = (BitSet) promised.clone();
    missing.andNot(primary.executed.writes);
    if (!missing.isEmpty()) {
      cluster.totals.lost += missing.cardinality();
      throw new Violation("No loss", primary.host + " lacks " + txn(missing.nextSetBit(0)));
    }
  }
}
