package dev.baton.it.net;

import dev.baton.it.Filler;
import dev.baton.it.Servers;
import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Processes;
import dev.baton.orchestrator.sandbox.Sandbox;
import dev.baton.orchestrator.sandbox.Session;
import dev.baton.orchestrator.sandbox.Waiting;
import dev.baton.policies.recorded.Setting;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** What makes a promotion harder than on three idle hosts. */
enum Hardship {
  NONE(
      "idle",
      Arena.Plan.USUAL,
      Blow.SWITCHOVER,
      Blow.CRASH,
      Blow.HOST_LOSS,
      Blow.FREEZE,
      Blow.PARTITION),
  LARGE_LOG("500 MB in the binary log", Arena.Plan.USUAL, Blow.SWITCHOVER, Blow.CRASH),
  SMALL_TRANSACTIONS(
      "60 MB of small transactions in it", Arena.Plan.USUAL, Blow.SWITCHOVER, Blow.CRASH),
  BACKLOG("100,000 transactions unapplied", Arena.Plan.USUAL, Blow.CRASH),
  SYSBENCH("saturating sysbench", Arena.Plan.USUAL, Blow.SWITCHOVER, Blow.CRASH),
  CONNECTIONS("1,000 open connections", Arena.Plan.USUAL, Blow.SWITCHOVER, Blow.CRASH),
  SEVEN_REPLICAS("7 replicas", new Arena.Plan(8, 0, false), Blow.SWITCHOVER, Blow.CRASH),
  DISTANCE("5 ms round trips", new Arena.Plan(3, 5, false), Blow.SWITCHOVER, Blow.CRASH),
  POSITIONS("by position", Arena.Plan.USUAL, Blow.SWITCHOVER, Blow.CRASH),
  LEADER_TOO("5 hosts, the leader's dying too", new Arena.Plan(5, 0, false), Blow.TWO_HOSTS),
  ZOOKEEPER_TOO(
      "ZooKeeper's leader on the primary's host", new Arena.Plan(3, 0, true), Blow.HOST_LOSS);

  final String title;

  @SuppressWarnings("ImmutableEnumChecker") // A record of numbers.
  final Arena.Plan plan;

  @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
  final List<Blow> blows;

  Hardship(String title, Arena.Plan plan, Blow... blows) {
    this.title = title;
    this.plan = plan;
    this.blows = List.of(blows);
  }

  void beforeStart(Arena arena) {
    if (this == POSITIONS) {
      arena.sandbox.withoutGtids();
    }
  }

  void afterStart(Arena arena, Contender contender) {
    Host primary = arena.hosts().get(0);
    switch (this) {
      case LARGE_LOG -> fillLog(arena, 125, 1_000, 4_000);
      case SMALL_TRANSACTIONS -> fillLog(arena, 120_000, 1, 200);
      case SYSBENCH -> {
        Oltp.prepare(arena, primary);
        Servers.awaitReplicated(primary, arena.except(primary));
      }
      case LEADER_TOO -> {
        // With a wait count of 1, the lost replica could have been the only one to acknowledge.
        Watcher baton = ((BatonContender) contender).watcher();
        baton.set(Setting.WAIT_COUNT, "2");
        Waiting.until("the wait count is proved", () -> baton.record().quorum().waitCount() == 2);
      }
      default -> {}
    }
  }

  void beforeBlow(Arena arena, Host primary) {
    switch (this) {
      case BACKLOG -> holdBack(arena, primary);
      case SYSBENCH -> {
        arena.start(Oltp.command(arena, primary, "--time=20", "run"), "sysbench.log");
        Lab.sleep(4_000);
      }
      case CONNECTIONS -> {
        Map<String, String> login =
            Map.of("user", Sandbox.APPLICATION, "password", arena.sandbox.secret());
        IntStream.range(0, 1_000)
            .forEach(i -> arena.keep(new Session(primary.site().endpoint(), login)));
      }
      default -> {}
    }
  }

  /**
   * The replicas' appliers wait for a lock. Only the candidate's is lifted: on a host of its own,
   * the replica that is repointed would take no processor from it.
   */
  private static void holdBack(Arena arena, Host primary) {
    Filler.create(primary);
    Servers.awaitReplicated(primary, arena.except(primary));
    Map<Host, Session> locks = new HashMap<>();
    for (Host replica : arena.except(primary)) {
      locks.put(
          replica, arena.keep(replica.mysqld().session().execute("LOCK TABLES shop.filler READ")));
    }
    Filler.write(primary, 100_000, 1, 100);
    Predicate<Host> repointed =
        replica ->
            !primary
                .site()
                .address()
                .equals(replica.mysqld().rows("SHOW REPLICA STATUS").get(0).get("Source_Host"));
    new Thread(
            () -> {
              Waiting.until(
                  "a replica is repointed",
                  () ->
                      !primary.mysqld().isRunning() && locks.keySet().stream().anyMatch(repointed));
              locks.keySet().stream()
                  .filter(repointed.negate())
                  .map(locks::get)
                  .forEach(Session::close);
            })
        .start();
  }

  private static void fillLog(Arena arena, int transactions, int rows, int bytes) {
    Host primary = arena.hosts().get(0);
    String syncing = "SET GLOBAL sync_binlog = %1$d, GLOBAL innodb_flush_log_at_trx_commit = %1$d";
    arena.hosts().forEach(host -> host.mysqld().execute(syncing.formatted(0)));
    Filler.create(primary);
    Filler.write(primary, transactions, rows, bytes);
    Servers.awaitReplicated(primary, arena.except(primary));
    arena.hosts().forEach(host -> host.mysqld().execute(syncing.formatted(1)));
    Processes.run(new ProcessBuilder("sync"));
  }
}
