package dev.baton.policies.sim;

import dev.baton.policies.recorded.Acker;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.Operation;
import dev.baton.policies.recorded.Request;
import java.util.Arrays;
import java.util.BitSet;

/**
 * Holds the latest record to the true state of the servers, after every step.
 *
 * <ul>
 *   <li>Membership: while W is above 0 and the primary can commit, its wait count is at least W and
 *       every replica that acknowledges to it is a recorded acker.
 *   <li>Coverage: each acknowledged write is in the recorded floor, or has reached W of the
 *       recorded ackers. The floor needs no copies, since no successor opens without it. A failover
 *       that has fixed its floor trusts the ackers no further, so from then on the floor alone must
 *       cover. What a recorded shutdown acknowledges has no copies, and must be in that floor all
 *       the same.
 *   <li>Memory: an acker whose recorded run is still running holds every acknowledged write above
 *       the floor that reached it while it was recorded.
 *   <li>Consent: a plan leaves writes behind only if the policy or an operator accepted that.
 *   <li>Staleness: nothing is decided on a record that ZooKeeper brought back from the past.
 * </ul>
 *
 * The {@link Ledger} checks Freeze, and the promise itself.
 */
final class Invariants {
  private final Cluster cluster;
  private final BitSet aboveFloor = new BitSet();
  private final BitSet[] reached = new BitSet[Cluster.MOST_NODES];
  private final Acker[] ackers = new Acker[Cluster.MOST_NODES];
  private final BitSet scratch = new BitSet();
  private final BitSet byShutdown = new BitSet();
  private Mysqld primary;
  private boolean lossAccepted;

  /** Baton cannot know of a relay log dropped by hand until it next reads that server. */
  final BitSet resetUnnoticed = new BitSet();

  /** The latest record ever written, even if ZooKeeper has lost it. */
  ClusterRecord record;

  Invariants(Cluster cluster) {
    this.cluster = cluster;
    Arrays.setAll(reached, unused -> new BitSet());
  }

  void recorded(ClusterRecord next) {
    ClusterRecord last = record;
    if (last != null && last.mark().isAfter(next.mark())) {
      if (next.revision() != cluster.restoredRevision) {
        throw new Violation("Staleness", "a restored record was amended");
      }
      return;
    }
    record = next;
    primary = cluster.host(next.primary()).mysqld;
    Operation operation = next.operation();
    lossAccepted = operation != null && (lossAccepted || operation.request().mayLose());
    if (isLossy() && !lossAccepted) {
      throw new Violation("Consent", "nobody accepted losing " + failoverPlan().leftBehind());
    }
    if (last != null && last.reign().term() != next.reign().term()) {
      cluster.totals.promotions++;
      // With no operation, an operator has adopted the cluster again and answers for the choice.
      cluster.ledger.succeeded(
          last.reign().term(), next.reign().floor(), next.operation() == null || isLossy());
    }
    if (last == null || !last.reign().equals(next.reign())) {
      aboveFloor.clear();
      cluster.ledger.promised.stream().forEach(id -> place(cluster.ledger.txn(id)));
    }
    for (Host host : cluster.hosts) {
      ackers[host.index] = next.quorum().ackers().get(host.name);
      if (ackers[host.index] == null) {
        reached[host.index].clear();
      } else if (ackers[host.index].incarnation() == null) {
        resetUnnoticed.clear(host.index);
      }
    }
    check();
  }

  void promised(Txn txn) {
    byShutdown.set(txn.id(), primary.stopping && primary.waitCount == 0);
    place(txn);
  }

  private void place(Txn txn) {
    if (!record.reign().floor().contains(txn.gtid())) {
      aboveFloor.set(txn.id());
    }
  }

  private Operation.Plan failoverPlan() {
    Operation operation = record.operation();
    return operation != null && operation.request().kind() == Request.Kind.FAILOVER
        ? operation.plan()
        : null;
  }

  private boolean isLossy() {
    return failoverPlan() != null && failoverPlan().leftBehind() != null;
  }

  void check() {
    int copies = record.quorum().waitCount();
    if (copies > 0 && !primary.readOnly && primary.run.equals(record.reign().incarnation())) {
      checkMembership(copies);
    }
    if (failoverPlan() != null && !record.operation().passed(Operation.Phase.OPEN)) {
      if (!isLossy() && !aboveFloor.isEmpty()) {
        throw new Violation("Coverage", "the floor lacks " + first(aboveFloor));
      }
      return;
    }
    for (Host host : cluster.hosts) {
      if (ackers[host.index] != null) {
        reached[host.index].or(host.mysqld.executed.writes);
        reached[host.index].or(host.mysqld.replication.relay.writes);
        checkMemory(host, ackers[host.index]);
      }
    }
    checkCoverage(copies);
  }

  private void checkMembership(int copies) {
    if (primary.waitCount < copies) {
      throw new Violation("Membership", primary.host + " waits for fewer than " + copies);
    }
    for (Dump dump : primary.dumps) {
      if (dump.acks
          && dump.replica.mysqld.replication.dump == dump
          && ackers[dump.replica.index] == null) {
        throw new Violation("Membership", dump.replica + " acknowledges and is not recorded");
      }
    }
  }

  private void checkMemory(Host host, Acker acker) {
    Mysqld server = host.mysqld;
    if (server.up
        && !server.filtered
        && !resetUnnoticed.get(host.index)
        && server.run.equals(acker.incarnation())) {
      scratch.clear();
      scratch.or(aboveFloor);
      scratch.and(reached[host.index]);
      scratch.andNot(server.executed.writes);
      scratch.andNot(server.replication.relay.writes);
      if (!scratch.isEmpty()) {
        throw new Violation("Memory", "witness " + host + " has forgotten " + first(scratch));
      }
    }
  }

  private void checkCoverage(int copies) {
    for (int id = aboveFloor.nextSetBit(0); id >= 0; id = aboveFloor.nextSetBit(id + 1)) {
      int holders = 0;
      for (int i = 0; i < cluster.hosts.size() && holders < copies; i++) {
        holders += reached[i].get(id) ? 1 : 0;
      }
      if (holders < copies && !(byShutdown.get(id) && record.reign().shutdown() != null)) {
        throw new Violation(
            "Coverage", cluster.ledger.txn(id) + " is on " + holders + " of " + copies + " ackers");
      }
    }
  }

  private Txn first(BitSet ids) {
    return cluster.ledger.txn(ids.nextSetBit(0));
  }
}
