package dev.baton.policies.sim;

import dev.baton.policies.command.Write;
import dev.baton.policies.value.GtidSet;
import java.util.List;

/** A logged write, on a connection that no lock guards. */
final class WriteErrand extends Errand {
  private static final long WRITE_MILLIS = 5_000;

  private final Write write;
  private boolean logged;
  private Boolean committed;
  private GtidSet executed;

  WriteErrand(Cluster cluster, Leader leader, Host target, Write write) {
    super(cluster, leader, target);
    this.write = write;
    deadline = time.now + WRITE_MILLIS;
  }

  @Override
  void fail(String why) {
    leader.observations.writer(target.name).failed(why, time.now);
  }

  @Override
  boolean advance() {
    if (!logged && arrives()) {
      if (mysqld.takesWrites()) {
        log();
      } else if (mysqld.readOnly) {
        logged = true;
        committed = false;
      }
    }
    if (abandoned || committed == null || !returns()) {
      return abandoned && logged;
    }
    if (!committed) {
      return giveUp("the write failed");
    }
    leader.observations.writer(target.name).committed(executed, time.now);
    leader.wake();
    return true;
  }

  private void log() {
    time.say(() -> "  " + target + " " + write);
    logged = true;
    if (write instanceof Write.Mark mark) {
      mysqld.commit(Txn.Kind.HEARTBEAT, mark.term(), this::end);
    } else if (write instanceof Write.Absorb absorb) {
      absorb(absorb);
    } else {
      mysqld.commit(Txn.Kind.ENABLE_EVENTS, 0, this::end);
    }
  }

  private void absorb(Write.Absorb absorb) {
    GtidSet owned = GtidSet.EMPTY;
    for (int i = mysqld.executed.size(); i < mysqld.binlogSize(); i++) {
      owned = owned.union(mysqld.binlog(i).gtid());
    }
    List<String> gtids =
        absorb.gtids().minus(mysqld.executed.gtids().union(owned)).gtids().toList();
    for (int i = 0; i < gtids.size(); i++) {
      String[] parts = gtids.get(i).split(":", -1);
      int origin = Txn.UUIDS.indexOf(parts[0]);
      int number = Integer.parseInt(parts[1]);
      mysqld.log(
          cluster.ledger.newTxn(origin, number, Txn.Kind.HEARTBEAT, absorb.term()),
          i == gtids.size() - 1 ? this::end : null);
    }
    if (gtids.isEmpty()) {
      end(owned.intersect(absorb.gtids()).isEmpty());
    }
  }

  private void end(boolean ok) {
    committed = ok;
    executed = mysqld.executed.gtids();
  }
}
