package dev.baton.policies.sim;

import dev.baton.policies.recorded.Setting;
import dev.baton.policies.recorded.Settings;
import java.util.List;
import java.util.function.Consumer;

/** One seed's story: a cluster, a few faults, and the recovery. */
final class Chaos {
  /** Short waits keep a story short. Safety rests on none of them. */
  private static final Settings BRISK =
      Settings.DEFAULTS
          .with(Setting.COOLDOWN, "3s")
          .with(Setting.COMMIT_STALL, "1s")
          .with(Setting.ISOLATION, "2s")
          .with(Setting.ACKER_TIMEOUT, "800ms")
          .with(Setting.MAX_PAUSE, "2s")
          .with(Setting.CATCH_UP, "3s");

  private static final List<Integer> SIZES =
      List.of(2, 2, 3, 3, 3, 3, 3, 3, 3, 4, 4, 4, 5, 5, 6, 7);
  private static final List<String> ODDITIES =
      List.of(
          "delayed",
          "filtered",
          "never-promote",
          "below db2",
          "priority 5",
          "in-zone far",
          "series 800");

  /** What starts an operation. After a bar comes what undoes it, some time later. */
  private static final List<String> OPENINGS =
      List.of(
          "crash primary CRASH|start primary",
          "power-off primary CRASH|start primary",
          "shutdown primary|start primary",
          "freeze primary|thaw primary",
          "isolate primary|heal",
          "isolate primary ANY|heal",
          "switchover",
          "switchover to ANY",
          "failover");

  private static final List<String> FAULTS =
      List.of(
          "crash HOST CRASH|start HOST",
          "crash HOST CRASH|start HOST",
          "power-off HOST CRASH|start HOST",
          "shutdown HOST|start HOST",
          "freeze HOST|thaw HOST",
          "fill-disk HOST|free-disk HOST",
          "long-write primary|end-write primary",
          "kill-daemon HOST|start HOST",
          "kill-daemon leader|start leader",
          "pause-daemon HOST|resume-daemon HOST",
          "pause-daemon leader|resume-daemon leader",
          "depose leader",
          "drop HOST ANY|heal",
          "drop ANY HOST|heal",
          "cut primary ANY|heal",
          "cut primary ANY|heal",
          "cut leader HOST|heal",
          "isolate HOST|heal",
          "cut-zookeeper HOST|heal",
          "lag|heal",
          "zookeeper down|zookeeper up",
          "stall-applier HOST|mend-applier HOST",
          "stall-applier ANY|mend-applier ANY",
          "break-applier ANY|mend-applier ANY",
          "stop-applier ANY|start-replica ANY",
          "stop-receiver ANY|start-replica ANY",
          "errant ANY",
          "purge HOST",
          "rebuild ANY",
          "replace HOST ANY",
          "start-replica ANY",
          "set semi_sync.wait_count COUNT",
          "set semi_sync.wait_count COUNT",
          "pause|resume",
          "node ANY maintain|node ANY return",
          "node ANY remove|node ANY return",
          "node ANY differs|node ANY matches",
          "failover to ANY",
          "RARE");

  private final Timeline time;
  private final Cluster cluster;
  private final Script script;
  private int countdown;
  private boolean over;

  Chaos(long seed, Totals totals, Consumer<String> trace) {
    time = new Timeline(seed, trace);
    cluster = new Cluster(time, totals, time.pick(SIZES));
    script = new Script(cluster);
  }

  void run() {
    configure();
    int nodes = cluster.hosts.size();
    if (nodes > 2 && time.oneIn(10)) {
      cluster.init(nodes - 1);
      cluster.run(1_500);
      cluster.join(cluster.hosts.get(nodes - 1));
    } else {
      cluster.init();
    }
    cluster.onMilestone =
        unused -> {
          if (--countdown == 0) {
            countdown = time.oneIn(2) ? 1 + time.below(8) : 0;
            inject(time.pick(FAULTS));
          }
        };
    countdown = time.oneIn(10) ? 1 + time.below(20) : 0;
    cluster.run(450);
    script.run("zookeeper backup");
    for (int rounds = 1 + time.below(time.oneIn(4) ? 6 : 2); rounds > 0; rounds--) {
      for (int faults = time.below(4); faults > 0; faults--) {
        inject(time.pick(FAULTS));
        cluster.run(time.below(time.oneIn(2) ? 300 : 1_800));
      }
      // The next fault falls right after some step of the operation.
      countdown = time.below(16);
      if (time.oneIn(12)) {
        crashWithWritesUnsent();
      } else {
        inject(time.pick(OPENINGS));
      }
      cluster.run(time.below(time.oneIn(3) ? 5_000 : 2_000));
      if (rounds > 1 && time.oneIn(2)) {
        script.run("heal");
        cluster.hosts.forEach(host -> script.run("start " + host));
      }
    }
    over = true;
    countdown = 0;
    new Operator(cluster, script).recover();
  }

  /** Leaves a rescue something to ship. */
  private void crashWithWritesUnsent() {
    cluster.hosts.stream()
        .filter(host -> host != cluster.primary())
        .forEach(host -> script.run("cut primary " + host));
    cluster.ledger.write();
    cluster.run(20);
    inject("crash primary CRASH|start primary");
    script.run("heal");
  }

  private void configure() {
    int nodes = cluster.hosts.size();
    time.say(() -> "> cluster " + nodes);
    cluster.store.settings = BRISK;
    sometimes(nodes > 3 ? 2 : 8, "set semi_sync.wait_count 2");
    sometimes(12, "set semi_sync.wait_count 0");
    sometimes(4, "set semi_sync.when_alone " + (nodes == 2 ? "block" : "keep-writing"));
    sometimes(10, "set failover.policy availability-first");
    sometimes(6, "is db1 running-events");
    sometimes(6, "is db1 logging-statements");
    cluster.outsiders.configured = time.oneIn(4);
    cluster.outsiders.failing = time.oneIn(4);
    boolean semiSync = time.oneIn(4);
    for (Host host : cluster.hosts) {
      sometimes(5, "is " + host + " surviving " + (time.oneIn(3) ? "nothing" : "mysqld-crash"));
      if (host.index > 1) {
        sometimes(4, "is " + host + " " + time.pick(ODDITIES));
      }
      if (semiSync) {
        script.run("is " + host + (host.index == 0 ? " waiting-for 1" : " acking"));
      }
    }
  }

  private void sometimes(int oneIn, String line) {
    if (time.oneIn(oneIn)) {
      script.run(line);
    }
  }

  private void inject(String template) {
    cluster.totals.faults++;
    if (time.oneIn(2)) {
      cluster.ledger.write();
    }
    if (template.equals("RARE")) {
      injectRare();
      return;
    }
    String any = time.pick(cluster.hosts).toString();
    String role = time.pick(List.of("primary", "leader", "candidate", any, any));
    String[] lines =
        template
            .replace("ANY", any)
            .replace("HOST", role)
            .replace("primary", script.host("primary").toString())
            .replace("leader", script.host("leader").toString())
            .replace("candidate", script.host("candidate").toString())
            .replace(
                "CRASH", "losing " + time.below(4) + (time.oneIn(3) ? " keeping-relay-log" : ""))
            .replace("COUNT", String.valueOf(time.below(3)))
            .split("\\|", -1);
    script.run(lines[0]);
    if (lines.length > 1 && !time.oneIn(3)) {
      time.after(
          time.below(time.oneIn(2) ? 600 : 4_000),
          () -> {
            if (!over) {
              script.run(lines[1]);
            }
          });
    }
  }

  private void injectRare() {
    switch (time.below(3)) {
      case 0 -> script.run("zookeeper restore");
      case 1 -> script.run("failover accept-loss");
      default ->
          cluster.hosts.forEach(host -> inject("power-off " + host + " CRASH|start " + host));
    }
  }
}
