package dev.baton.policies.sim;

import dev.baton.policies.leader.Decision;
import dev.baton.policies.leader.Leadership;
import dev.baton.policies.leader.Reason;
import dev.baton.policies.leader.World;
import dev.baton.policies.observed.Heard;
import dev.baton.policies.observed.Observations;
import dev.baton.policies.observed.Report;
import dev.baton.policies.observed.Sight;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Sorted;
import java.util.List;
import java.util.Map;

/** One leadership's loop around the product's decision function. */
final class Leader {
  private static final int MOST_AMENDS = 200;

  final Daemon daemon;
  final Observations observations = new Observations();

  /** The locked connection to each host, if any. */
  final Object[] sessions = new Object[Cluster.MOST_NODES];

  private final Cluster cluster;
  private final Timeline time;
  private final Store store;
  private final long since;
  private World known;
  private boolean due;

  ClusterRecord record;
  Reason reason = new Reason(Reason.Kind.WAITING, "");

  Leader(Cluster cluster, Daemon daemon, ClusterRecord record) {
    this.cluster = cluster;
    this.daemon = daemon;
    this.record = record;
    this.time = cluster.time;
    this.store = cluster.store;
    this.since = time.now;
    known = world();
    time.say(() -> daemon.host + " leads in epoch " + record.epoch());
  }

  boolean ended() {
    return daemon.leader != this || daemon.host.daemon != daemon;
  }

  /** What a conditional write to ZooKeeper would prove. */
  @SuppressWarnings("ReferenceEquality")
  boolean holdsEpoch() {
    return daemon.connected() && store.record == record;
  }

  void wake() {
    if (!due) {
      due = true;
      time.after(0, this::loop);
    }
  }

  /** A leader that is cut off or deposed goes on from what it last knew. */
  World world() {
    boolean informed = known == null || holdsEpoch();
    Map<NodeName, Heard> reports = informed ? store.reports() : known.reports();
    Host host = daemon.host;
    if (host.seen.isAfter(record.mark())) {
      // What its own host has seen counts, whether or not ZooKeeper has its report.
      Report own =
          new Report(null, null, null, host.seen, Sight.UNSURE, null, false, false, "", List.of());
      reports = Sorted.with(reports, host.name, new Heard(own, time.now));
    }
    return new World(
        record,
        store.members,
        informed ? store.settings : known.settings(),
        informed ? store.pause : known.pause(),
        reports,
        store.requests,
        observations,
        daemon.host.name,
        informed ? store.contenders() : known.contenders(),
        since,
        time.now);
  }

  private void loop() {
    due = false;
    for (int amends = 0; !ended() && daemon.runs(); amends++) {
      if (amends > MOST_AMENDS) {
        throw new Violation("Progress", "the record is amended without end: " + reason.text());
      }
      if (daemon.connected() && !(holdsEpoch() && store.elects(daemon)) && time.oneIn(4)) {
        end("learns that it is deposed");
        return;
      }
      known = world();
      cluster.outsiders.attend(this, known);
      if (ended() || !daemon.runs()) {
        return;
      }
      Decision decision = Leadership.decide(known);
      cluster.totals.decisions++;
      if (!decision.reason().equals(reason)) {
        reason = decision.reason();
        cluster.decided(daemon.host, reason);
      }
      if (decision instanceof Decision.Amend amend) {
        amend(amend);
      } else if (decision instanceof Decision.Act act) {
        act(act);
        return;
      } else {
        end("resigns");
        if (daemon.connected() && store.queue.contains(daemon)) {
          store.enqueue(daemon);
          cluster.notifyDaemons();
        }
      }
    }
  }

  private void amend(Decision.Amend amend) {
    if (!store.write(daemon, record, amend.next())) {
      end("cannot write the record");
      return;
    }
    cluster.outsiders.recorded(record, amend.next());
    record = amend.next();
    if (amend.ended() != null) {
      store.history.add(amend.ended());
    }
    cluster.milestone(reason.text());
  }

  private void act(Decision.Act act) {
    act.orders()
        .forEach(
            (node, order) -> {
              observations.of(node).sent(order, record.revision(), time.now);
              new OrderErrand(cluster, this, cluster.host(node), order).start();
            });
    if (act.write() != null) {
      observations.writer(record.primary()).sent(act.write(), record.revision());
      new WriteErrand(cluster, this, cluster.host(record.primary()), act.write()).start();
    }
  }

  void end(String why) {
    time.say(() -> daemon.host + " " + why);
    daemon.leader = null;
  }
}
