package dev.baton.orchestrator;

import dev.baton.agent.Failure;
import dev.baton.agent.Signal;
import dev.baton.agent.Threads;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.mysql.Endpoint;
import dev.baton.agent.mysql.EventScheduler;
import dev.baton.agent.mysql.Indexes;
import dev.baton.agent.mysql.Line;
import dev.baton.agent.store.ClusterStore;
import dev.baton.agent.store.RoutineStore;
import dev.baton.agent.store.RoutineStore.Turn;
import dev.baton.policies.leader.World;
import dev.baton.policies.observed.Report;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.Marks;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.recorded.Request;
import dev.baton.policies.recorded.Setting;
import dev.baton.policies.routine.IndexChange;
import dev.baton.policies.routine.Rolling;
import dev.baton.policies.value.Durations;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Spelling;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * An index change on one replica at a time, then a switchover, then the old primary. What is left
 * to do is read from the servers, so the same command resumes it.
 */
public final class RollingDdl {
  private static final long READ_MILLIS = 30_000;
  private static final long CHANGE_MILLIS = TimeUnit.DAYS.toMillis(30);
  private static final long LOOK_MILLIS = 200;
  private static final long WATCH_MILLIS = 1_000;
  private static final long SAY_MILLIS = 10_000;
  private static final long SETTLE_MILLIS = 30_000;

  /** A reconnecting acker must not cost an hour's work. */
  private static final int ALARMS_IN_A_ROW = 2;

  /** {@code pauseMs} is null if no switchover was needed. */
  public record Result(List<NodeName> changed, NodeName primary, @Nullable Long pauseMs) {}

  private final HostConfig config;
  private final ClusterStore store;
  private final RoutineStore routine;
  private final Nodes nodes;
  private final IndexChange change;
  private final Consumer<String> progress;
  private final Map<NodeName, Member> members = new TreeMap<>();
  private final Signal stopSignal = new Signal();
  private volatile boolean stopped;

  public RollingDdl(
      HostConfig config, ClusterStore store, IndexChange change, Consumer<String> progress) {
    this.config = config;
    this.store = store;
    this.routine = new RoutineStore(store);
    this.nodes = new Nodes(config, store);
    this.change = change;
    this.progress = progress;
  }

  /** Empty if every member is as wanted. Throws if the change cannot be rolled now. */
  public List<String> plan() {
    Overview overview = Overview.read(config, store);
    World world = overview.world();
    List<NodeName> due = due(overview);
    List<String> steps = new ArrayList<>();
    for (NodeName node : due) {
      if (node.equals(world.primary())) {
        steps.add("switch over from " + node + ", which pauses writes for a moment");
      }
      String statement = node.equals(due.get(0)) ? Indexes.statement(change) : "the same";
      steps.add(
          "take " + node + " out of service, run " + statement + " there alone, and put it back");
    }
    if (!due.isEmpty() && world.replicas().size() <= world.quorum().asked() + 1) {
      steps.add(
          "should the primary be lost meanwhile, stop and put the replica back, as a failover needs it");
    }
    return steps;
  }

  /** The members in their order: one that was left out of service first, the primary last. */
  private List<NodeName> due(Overview overview) {
    World world = overview.world();
    NodeName out = routine.turn().filter(turn -> isOurs(world, turn)).map(Turn::node).orElse(null);
    refuseIf(Rolling.objection(world, out));
    members.putAll(world.members());
    List<NodeName> due = new ArrayList<>();
    for (NodeName node : world.members().keySet()) {
      IndexChange.Table table = call(node, session -> Indexes.examine(session, change));
      String objection = change.objection(table);
      refuseIf(objection == null ? null : "on " + node + ", " + objection);
      if (!change.isDoneOn(table) || node.equals(out)) {
        due.add(node);
      }
    }
    if (out == null && due.contains(world.primary())) {
      switchover(overview);
    }
    due.sort(
        Comparator.comparing(node -> node.equals(out) ? 0 : node.equals(world.primary()) ? 2 : 1));
    return due;
  }

  private boolean isOurs(World world, Turn turn) {
    boolean out = world.record().marks(turn.node()).onLeave();
    refuseIf(
        !out || turn.subject().equalsIgnoreCase(change.subject())
            ? null
            : "the change of "
                + turn.subject()
                + " is unfinished; finish or reverse it with 'baton rolling-ddl' first");
    return out;
  }

  private static void refuseIf(@Nullable String objection) {
    if (objection != null) {
      throw Failure.refused("refused: " + objection);
    }
  }

  private static Request switchover(Overview overview) {
    return Promotions.propose(
            overview, new Promotions.Wish(Request.Kind.SWITCHOVER, null, Map.of(), false))
        .request();
  }

  /** {@code drainMillis} is how long load balancers get to notice that a replica is out. */
  public Result run(long drainMillis) throws InterruptedException {
    routine.lockRolling(2L * config.sessionMillis());
    List<NodeName> due = due(Overview.read(config, store));
    List<NodeName> changed = new ArrayList<>();
    Long pause = null;
    try {
      for (NodeName node : due) {
        checkStop();
        if (node.equals(world().primary())) {
          Errand errand = new Errand(config, store, progress);
          pause =
              PastOperation.of(
                      Errand.requireDone(errand.run(switchover(Overview.read(config, store)))))
                  .pauseMs();
          awaitHealth();
        }
        roll(node, drainMillis);
        changed.add(node);
        awaitHealth();
      }
    } catch (Failure failure) {
      throw Failure.failed(
          failure.getMessage()
              + " (done: "
              + (changed.isEmpty() ? "none" : Spelling.list(changed))
              + "); the same command resumes");
    }
    return new Result(changed, world().primary(), pause);
  }

  /** From another thread. A switchover that has begun is seen through. */
  public void stop() {
    stopped = true;
    stopSignal.raise();
  }

  private void checkStop() {
    if (stopped) {
      throw Failure.failed("interrupted");
    }
  }

  private void roll(NodeName node, long drainMillis) throws InterruptedException {
    boolean scheduler =
        routine.turn().filter(turn -> turn.node().equals(node) && turn.scheduler()).isPresent()
            || call(node, EventScheduler::hasLiveEvents);
    Turn turn = new Turn(node, change.subject(), scheduler);
    routine.begin(turn);
    try {
      progress.accept(node + " leaves the read pool");
      nodes.maintenance(node, true);
      stopSignal.await(drainMillis);
      checkStop();
      if (scheduler) {
        execute(node, session -> EventScheduler.set(session, false));
      }
      build(node);
      catchUp(node);
    } finally {
      putBack(turn);
    }
  }

  private void build(NodeName node) throws InterruptedException {
    long began = Threads.uptime();
    long said = began;
    progress.accept(node + (change.adds() ? " builds" : " drops") + " the index");
    Signal ended = new Signal();
    CompletableFuture<Void> work =
        CompletableFuture.runAsync(
            () -> execute(node, session -> Indexes.apply(session, change)),
            task -> Threads.named("build").newThread(task).start());
    Future<?> unused = work.whenComplete((done, error) -> ended.raise());
    for (int alarms = 0; !ended.await(WATCH_MILLIS); ) {
      checkStop();
      String emergency = emergency(node);
      alarms = emergency == null ? 0 : alarms + 1;
      if (alarms == ALARMS_IN_A_ROW) {
        throw Failure.failed("stopped, because " + emergency);
      }
      if (Threads.uptime() - said >= SAY_MILLIS) {
        said = Threads.uptime();
        progress.accept(node + " has been at it for " + Durations.format(said - began));
      }
    }
    try {
      work.join();
    } catch (CompletionException error) {
      throw error.getCause() instanceof Failure failure ? failure : error;
    }
    progress.accept(node + " is done after " + Durations.format(Threads.uptime() - began));
  }

  private @Nullable String emergency(NodeName node) {
    try {
      return Rolling.emergency(world(), node);
    } catch (Failure noStore) {
      // Without ZooKeeper no failover is waiting, and the node could not be put back anyway.
      return null;
    }
  }

  /** Readers should not meet the lag that the build has left. */
  private void catchUp(NodeName node) {
    Polling.until(
        store.read().settings().millis(Setting.CATCH_UP),
        LOOK_MILLIS,
        this::world,
        world -> {
          Report report = world.report(node);
          Snapshot snapshot = world.snapshot(node);
          Long lag = report == null ? null : report.lagMillis();
          return stopped
              || Rolling.emergency(world, node) != null
              || (snapshot != null && snapshot.delayed())
              || (lag != null && lag <= world.settings().millis(Setting.MAX_LAG));
        });
  }

  /** The leader restores {@code super_read_only}, which would stall behind a running statement. */
  private void putBack(Turn turn) throws InterruptedException {
    NodeName node = turn.node();
    execute(node, Indexes::stop);
    if (turn.scheduler()) {
      execute(node, session -> EventScheduler.set(session, true));
    }
    if (world().record().marks(node).isFor(Marks.Purpose.MAINTENANCE)) {
      nodes.maintenance(node, false);
      progress.accept(node + " is back in service");
    }
    routine.endTurn();
  }

  private void awaitHealth() {
    String trouble =
        Polling.until(
            SETTLE_MILLIS,
            LOOK_MILLIS,
            () -> Objects.toString(Rolling.objection(world(), null), ""),
            String::isEmpty);
    if (!trouble.isEmpty()) {
      throw Failure.failed(trouble);
    }
  }

  private World world() {
    return Overview.read(config, store).world();
  }

  private <T> T call(NodeName node, Line.Call<T> call) {
    try (Remote remote = remote(node)) {
      return remote.call(READ_MILLIS, call);
    }
  }

  private void execute(NodeName node, Line.Task task) {
    try (Remote remote = remote(node)) {
      remote.run(CHANGE_MILLIS, task);
    }
  }

  /** A new connection each time: one kept through a long build would have timed out. */
  private Remote remote(NodeName node) {
    return new Remote(Endpoint.of(config, Objects.requireNonNull(members.get(node))));
  }
}
