package dev.baton.orchestrator;

import dev.baton.agent.Failure;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.mysql.Endpoint;
import dev.baton.agent.mysql.Heartbeats;
import dev.baton.agent.mysql.Line;
import dev.baton.agent.mysql.LogFiles;
import dev.baton.agent.mysql.LogFiles.Log;
import dev.baton.agent.store.ClusterStore;
import dev.baton.agent.store.RoutineStore;
import dev.baton.policies.leader.Staleness;
import dev.baton.policies.leader.World;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.Durability;
import dev.baton.policies.routine.Retention;
import dev.baton.policies.value.GtidSet;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Spelling;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Removes, on every member, the binary logs that no member can need. */
public final class Purge implements AutoCloseable {
  private static final String OUT_OF_REACH = "it is out of reach";
  private static final long READ_MILLIS = 30_000;
  private static final long PURGE_MILLIS = 600_000;
  private static final long CATCH_UP_MILLIS = 5_000;

  /** A rotation, and so every commit, waits while files are being removed. */
  private static final long BATCH_BYTES = 1L << 30;

  /**
   * What goes from one member.
   *
   * @param keptFrom its oldest file afterwards; null if it is left alone
   * @param keptBecause why no more goes, if more could
   */
  public record Cut(
      NodeName node,
      int files,
      long bytes,
      @Nullable String keptFrom,
      @Nullable String keptBecause) {}

  private final HostConfig config;
  private final ClusterStore store;
  private final Map<NodeName, Remote> remotes = new TreeMap<>();
  private final World world;

  public Purge(HostConfig config, ClusterStore store) {
    this.config = config;
    this.store = store;
    this.world = quiet();
  }

  private World quiet() {
    World now = Overview.read(config, store).world();
    String objection =
        now.record().operation() == null
            ? Staleness.of(now)
            : "a promotion is under way; see 'baton status'";
    if (objection != null) {
      throw Failure.refused("refused: " + objection);
    }
    return now;
  }

  /** Each member keeps at least {@code keep} files, the one being written among them. */
  public List<Cut> plan(int keep) {
    Map<NodeName, List<Log>> logs = new TreeMap<>();
    for (NodeName node : world.members().keySet()) {
      try {
        if (objection(node) == null) {
          logs.put(node, call(node, LogFiles::list));
        }
      } catch (Failure failure) {
        // A replica's last report can outlive it by a few seconds.
        if (node.equals(world.primary()) || failure.status() != Failure.FAILED) {
          throw failure;
        }
      }
    }
    boolean byPosition = world.reign().byPosition();
    List<NodeName> behind = byPosition ? behindNow(logs.keySet()) : List.of();
    Map<NodeName, GtidSet> secured = byPosition ? Map.of() : secured();
    List<Cut> cuts = new ArrayList<>();
    for (NodeName node : world.members().keySet()) {
      List<Log> own = logs.get(node);
      if (own == null) {
        cuts.add(
            new Cut(node, 0, 0, null, Objects.requireNonNullElse(objection(node), OUT_OF_REACH)));
      } else if (byPosition) {
        cuts.add(cut(node, own, keep, log -> behind));
      } else {
        GtidSet gone = call(node, session -> LogFiles.before(session, own.get(0)));
        Function<Log, GtidSet> upTo =
            log -> call(node, session -> LogFiles.before(session, log)).minus(gone);
        cuts.add(cut(node, own, keep, log -> Retention.needing(node, upTo.apply(log), secured)));
      }
    }
    return cuts;
  }

  private @Nullable String objection(NodeName node) {
    return world.snapshot(node) == null && !node.equals(world.primary())
        ? OUT_OF_REACH
        : Retention.objection(world.record(), node);
  }

  /** A member that is away, or that a crash of its host could set back, counts by its bookmark. */
  private Map<NodeName, GtidSet> secured() {
    Map<NodeName, GtidSet> secured = new TreeMap<>();
    for (NodeName node : world.members().keySet()) {
      Snapshot snapshot = world.snapshot(node);
      GtidSet executed = new RoutineStore(store).bookmark(node).orElse(GtidSet.EMPTY);
      if (snapshot != null) {
        executed =
            snapshot.durability() == Durability.HOST_CRASH
                ? snapshot.executed()
                : executed.intersect(snapshot.executed());
      }
      secured.put(node, Retention.secured(world.record(), node, executed));
    }
    return secured;
  }

  /**
   * Without GTIDs: whoever applies a heartbeat from after the listing needs no file that was
   * closed.
   */
  private List<NodeName> behindNow(Set<NodeName> present) {
    long listed = call(world.primary(), Heartbeats::latest).now();
    List<NodeName> behind = new ArrayList<>(world.replicas());
    behind.removeAll(present);
    behind.addAll(
        Polling.until(
            CATCH_UP_MILLIS,
            100,
            () ->
                present.stream()
                    .filter(node -> call(node, Heartbeats::latest).writtenAt() <= listed)
                    .toList(),
            List::isEmpty));
    return behind;
  }

  /**
   * {@code needing} names who needs anything before a file, which can only grow from file to file.
   */
  private static Cut cut(
      NodeName node, List<Log> logs, int keep, Function<Log, List<NodeName>> needing) {
    int free = 0;
    String because = null;
    for (int most = logs.size() - keep; free < most; ) {
      int middle = (free + most + 1) / 2;
      List<NodeName> needy = needing.apply(logs.get(middle));
      if (needy.isEmpty()) {
        free = middle;
      } else {
        most = middle - 1;
        because = Spelling.list(needy) + " may need them";
      }
    }
    return new Cut(node, free, bytes(logs.subList(0, free)), logs.get(free).name(), because);
  }

  private static long bytes(List<Log> logs) {
    return logs.stream().mapToLong(Log::bytes).sum();
  }

  /** Gives what did go. */
  public List<Cut> apply(List<Cut> plan, Consumer<String> progress) {
    World now = quiet();
    if (now.reign().term() != world.reign().term() || !now.members().equals(world.members())) {
      throw Failure.refused("refused: the cluster has changed since the plan; run this again");
    }
    return plan.stream().map(cut -> cut.files() == 0 ? cut : apply(cut, progress)).toList();
  }

  private Cut apply(Cut cut, Consumer<String> progress) {
    NodeName node = cut.node();
    progress.accept("purging on " + node);
    List<Log> before = call(node, LogFiles::list);
    int end =
        before.stream().map(Log::name).toList().indexOf(Objects.requireNonNull(cut.keptFrom()));
    long batch = 0;
    for (int i = 1; i <= end; i++) {
      Log first = before.get(i);
      batch += before.get(i - 1).bytes();
      if (batch >= BATCH_BYTES || i == end) {
        remote(node).run(PURGE_MILLIS, session -> LogFiles.purgeTo(session, first));
        batch = 0;
      }
    }
    String oldest = call(node, LogFiles::list).get(0).name();
    List<Log> gone = before.stream().takeWhile(log -> !log.name().equals(oldest)).toList();
    return new Cut(
        node,
        gone.size(),
        bytes(gone),
        oldest,
        gone.size() < end ? "somebody is reading them" : cut.keptBecause());
  }

  private <T> T call(NodeName node, Line.Call<T> call) {
    return remote(node).call(READ_MILLIS, call);
  }

  private Remote remote(NodeName node) {
    return remotes.computeIfAbsent(
        node, same -> new Remote(Endpoint.of(config, world.member(node))));
  }

  @Override
  public void close() {
    remotes.values().forEach(Remote::close);
  }
}
