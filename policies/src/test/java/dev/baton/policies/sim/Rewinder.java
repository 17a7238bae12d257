package dev.baton.policies.sim;

import dev.baton.policies.host.Delegation;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.Rewind;
import dev.baton.policies.recorded.Tail;
import dev.baton.policies.value.GtidSet;
import java.util.List;

/**
 * An agent's rewind, one step at each tick, so that any fault can come between two.
 *
 * <p>Rewind: no write that a client was told OK for is ever undone, and no server opens halfway.
 */
final class Rewinder {
  private final Cluster cluster;
  private final Host host;
  private final Mysqld mysqld;

  private String spoiled;

  Rewind.Outcome outcome;

  Rewinder(Cluster cluster, Host host) {
    this.cluster = cluster;
    this.host = host;
    this.mysqld = host.mysqld;
  }

  /** With no record, it cannot confirm the order. */
  void step(ClusterRecord record) {
    Rewind order = record == null ? null : Delegation.rewind(host.name, record, host.seen);
    if (order == null
        || (outcome != null && outcome.revision() == order.revision())
        || !isStill()) {
      return;
    }
    Tail tail = order.tail();
    GtidSet executed = mysqld.executed.gtids();
    if (!order.salvage().equals(mysqld.undone)) {
      String refusal = refusal(order);
      if (refusal == null) {
        undo(order);
      } else {
        outcome = new Rewind.Outcome(order.revision(), refusal);
      }
    } else if (executed.equals(tail.kept())) {
      outcome = new Rewind.Outcome(order.revision(), null);
      cluster.totals.rewinds++;
      mysqld.rowsAfterUndo = null;
    } else if (executed.isEmpty()) {
      mysqld.keepOnly(mysqld.rowsAfterUndo);
      cluster.milestone(host + " sets gtid_purged");
    } else if (tail.executed().contains(executed)) {
      mysqld.keepOnly(new Log());
      cluster.milestone(host + " resets its logs");
    } else {
      spoiled = order.salvage();
    }
  }

  List<String> problems() {
    return spoiled != null && spoiled.equals(mysqld.undone)
        ? List.of("somebody wrote to it halfway; restore it")
        : List.of();
  }

  private boolean isStill() {
    Replication channel = mysqld.replication;
    return mysqld.responds()
        && !mysqld.stopping
        && mysqld.readOnly
        && mysqld.offline
        && !channel.receiving
        && !channel.applying;
  }

  private String refusal(Rewind order) {
    if (!order.uuid().equals(mysqld.run.uuid())
        || !mysqld.executed.gtids().equals(order.tail().executed())) {
      return "it has changed since it was judged";
    }
    if (order.veto() != null) {
      return order.veto();
    }
    boolean begun = false;
    for (Txn txn : mysqld.executed.txns) {
      boolean extra = order.tail().extra().contains(txn.gtid());
      if ((begun && !extra) || (extra && mysqld.purged.hasGtid(txn.slot()))) {
        return "its log does not end with them";
      }
      begun |= extra;
      if (extra && (txn.kind() == Txn.Kind.ENABLE_EVENTS || mysqld.logsStatements)) {
        return "it logged statements";
      }
      if (extra && txn.kind() == Txn.Kind.WRITE && (order.seen() != null || mysqld.errant)) {
        return "a client may have seen them succeed";
      }
    }
    return null;
  }

  private void undo(Rewind order) {
    Log kept = new Log();
    for (Txn txn : mysqld.executed.txns) {
      if (!order.tail().extra().contains(txn.gtid())) {
        kept.add(txn);
      } else if (txn.kind() == Txn.Kind.WRITE && cluster.ledger.toldOk.get(txn.id())) {
        throw new Violation("Rewind", host + " undoes the acknowledged " + txn);
      }
    }
    mysqld.undone = order.salvage();
    mysqld.rowsAfterUndo = kept;
    mysqld.replication.dropRelayLog();
    cluster.milestone(host + " undoes its rows");
  }
}
