package dev.baton.policies.sim;

import dev.baton.policies.leader.Assessment;
import dev.baton.policies.leader.Outlook;
import dev.baton.policies.leader.Reason;
import dev.baton.policies.leader.Requests;
import dev.baton.policies.leader.Staleness;
import dev.baton.policies.leader.World;
import dev.baton.policies.recorded.Request;
import dev.baton.policies.value.GtidSet;
import dev.baton.policies.value.NodeName;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/** Ends the faults, does what {@code status} tells an operator to do, and nothing else. */
final class Operator {
  private static final long ROUND_MILLIS = 450;
  private static final long PATIENCE_MILLIS = 6_000;
  private static final long RECOVERY_MILLIS = 60_000;

  private final Cluster cluster;
  private final Script script;
  private final Timeline time;
  private long unblockedAt;
  private Assessment assessment;

  Operator(Cluster cluster, Script script) {
    this.cluster = cluster;
    this.script = script;
    this.time = cluster.time;
  }

  /** Throws unless the cluster becomes healthy, with every acknowledged write on every server. */
  void recover() {
    endFaults();
    unblockedAt = time.now;
    long deadline = time.now + RECOVERY_MILLIS;
    do {
      if (time.now >= deadline) {
        Leader leader = cluster.leader();
        throw new Violation(
            "Recovery", (leader == null ? "no leader" : leader.reason.text()) + "; " + assessment);
      }
      cluster.run(ROUND_MILLIS);
    } while (!round());
    cluster.ledger.requireAllOn(cluster.primary().mysqld);
  }

  private void endFaults() {
    script.run("heal");
    cluster.store.up = true;
    cluster.store.pause = null;
    int copies = -1;
    for (Host host : cluster.hosts) {
      Mysqld mysqld = host.mysqld;
      mysqld.frozen = mysqld.diskFull = mysqld.longWrite = false;
      mysqld.replication.stalled = mysqld.replication.broken = false;
      if (host.daemon != null) {
        host.daemon.paused = false;
      }
      copies += mysqld.filtered || mysqld.replication.delayed ? 0 : 1;
    }
    // Health needs a policy that the members can meet, after a failover too.
    if (cluster.store.settings.waitCount() >= copies) {
      script.run("set semi_sync.wait_count " + copies);
      script.run("set semi_sync.when_alone keep-writing");
    }
  }

  private boolean round() {
    for (Host host : cluster.hosts) {
      if (!host.mysqld.up || host.daemon == null) {
        script.run("start " + host);
      }
    }
    Leader leader = cluster.leader();
    if (leader == null) {
      return false;
    }
    World world = leader.world();
    assessment = Assessment.of(world);
    if (assessment.healthy() && isTrulyHealthy()) {
      return true;
    }
    if (Staleness.of(world) != null) {
      adoptAgain();
      return false;
    }
    assessment
        .nodeProblems()
        .forEach((node, problems) -> problems.forEach(problem -> mend(node, problem)));
    if (leader.reason.kind() != Reason.Kind.BLOCKED) {
      unblockedAt = time.now;
    } else if (time.now - unblockedAt >= PATIENCE_MILLIS) {
      force(world);
    }
    return false;
  }

  private void mend(NodeName node, String problem) {
    if (problem.contains("is in maintenance") || problem.contains("is being removed")) {
      script.run("node " + node + " return");
    } else if (problem.contains("node verify")) {
      script.run("node " + node + " matches");
    } else if (problem.contains("START REPLICA") || problem.contains("error 1062")) {
      script.run("start-replica " + node);
    } else if (problem.contains("restore it") || problem.contains("has errant")) {
      if (cluster.store.record.operation() == null && cluster.primary().mysqld.open()) {
        script.run("rebuild " + node + (time.oneIn(2) ? " new-uuid" : ""));
      }
    }
  }

  /** The last resort: accept the loss, naming a node if Baton will choose none. */
  private void force(World world) {
    List<NodeName> choices = new ArrayList<>();
    choices.add(null);
    choices.addAll(world.members().keySet());
    for (NodeName to : choices) {
      Request request =
          Request.of(Request.Kind.FAILOVER, world.reign().term(), to, world.settings());
      if (Requests.preview(world, request.acceptingLoss()) instanceof Outlook.Ready) {
        script.run("failover accept-loss" + (to == null ? "" : " to " + to));
        cluster.totals.forced++;
        unblockedAt = time.now;
        return;
      }
    }
  }

  /** {@code baton init} on the last primary, with every other server restored from it. */
  private void adoptAgain() {
    Host primary = cluster.primary();
    time.say(() -> "> init " + primary);
    cluster.hosts.forEach(host -> host.mysqld.lock = null);
    primary.mysqld.closing = null;
    primary.mysqld.replication.stopReceiver();
    primary.mysqld.replication.applying = false;
    cluster.store.requests.clear();
    cluster.adopt(primary, cluster.invariants.record.reign().term() + 1);
    cluster.hosts.forEach(host -> script.run("rebuild " + host));
  }

  /** The leader's view can be a second old, so the servers themselves are asked too. */
  private boolean isTrulyHealthy() {
    Mysqld primary = cluster.primary().mysqld;
    if (!primary.open()
        || primary.stopping
        || cluster.store.record.tally().lastTicket() < lastTicket()) {
      return false;
    }
    for (Host host : cluster.hosts) {
      Mysqld replica = host.mysqld;
      if (replica != primary
          && (replica.replication.dump == null || !replica.replication.applying)) {
        return false;
      }
    }
    BitSet expected = (BitSet) primary.executed.writes.clone();
    GtidSet gtids = primary.executed.gtids();
    for (Host host : cluster.hosts) {
      if (!cluster.runUntil(() -> host.mysqld.executed.gtids().contains(gtids), 2_000)) {
        return false;
      }
    }
    return cluster.hosts.stream().allMatch(host -> agrees(host.mysqld, primary, expected));
  }

  private long lastTicket() {
    return cluster.store.requests.isEmpty() ? -1 : cluster.store.requests.lastKey();
  }

  /** A server whose GTIDs say that it is in step must have the same rows. */
  private boolean agrees(Mysqld replica, Mysqld primary, BitSet expected) {
    if (!primary.executed.gtids().contains(replica.executed.gtids())) {
      return false;
    }
    BitSet odd = (BitSet) expected.clone();
    odd.or(replica.executed.writes);
    BitSet common = (BitSet) replica.executed.writes.clone();
    common.and(primary.executed.writes);
    odd.andNot(common);
    if (!odd.isEmpty() && !replica.filtered) {
      throw new Violation(
          "Agreement",
          replica.host
              + " and "
              + primary.host
              + " differ on "
              + cluster.ledger.txn(odd.nextSetBit(0)));
    }
    return true;
  }
}
