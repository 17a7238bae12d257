package dev.baton.policies.sim;

import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.Delivery;
import dev.baton.policies.recorded.Reign;
import dev.baton.policies.recorded.Rescue;

/**
 * A primary's agent shipping a dead server's log, one transaction a step, or saving a relay log.
 */
final class Courier {
  private final Cluster cluster;
  private final Host host;
  private Rescue shipping;
  private Object session;
  private int next;
  Delivery delivered;

  Courier(Cluster cluster, Host host) {
    this.cluster = cluster;
    this.host = host;
  }

  /** {@code latest} is null while ZooKeeper is out of reach; a rescue that has begun goes on. */
  void step(ClusterRecord latest) {
    Reign reign = latest != null && latest.primary().equals(host.name) ? latest.reign() : null;
    Rescue order = reign == null ? null : reign.rescue();
    if (shipping == null
        && order != null
        && order.stage() == Rescue.Stage.ORDERED
        && !answered(order.revision())) {
      shipping = order;
      session = new Object();
      next = 0;
      Mysqld carrier = cluster.host(order.carrier()).mysqld;
      carrier.rescuer =
          host.talksTo(carrier.host) && carrier.run.equals(order.run()) ? session : carrier.rescuer;
    }
    while (shipping != null) {
      ship();
      if (cluster.time.oneIn(200)) {
        return;
      }
    }
    if (reign != null && reign.leftover() != null && host.mysqld.responds()) {
      delivered = new Delivery(reign.leftover().revision(), 0, null, null);
    }
  }

  private boolean answered(long revision) {
    return delivered != null && delivered.revision() == revision;
  }

  private void ship() {
    Mysqld carrier = cluster.host(shipping.carrier()).mysqld;
    Log log = host.mysqld.logAtDeath;
    if (host.mysqld.up
        || carrier.rescuer != session
        || !carrier.responds()
        || carrier.diskFull
        || !host.talksTo(carrier.host)) {
      end("it was cut short");
    } else if (next == log.size()) {
      cluster.totals.rescues++;
      end(null);
    } else {
      Txn txn = log.txns.get(next++);
      if (!carrier.executed.hasGtid(txn.slot())) {
        carrier.executed.add(txn);
        cluster.stir();
      }
    }
  }

  private void end(String failure) {
    delivered = new Delivery(shipping.revision(), next, null, failure);
    shipping = null;
  }
}
