package dev.baton.orchestrator;

import dev.baton.agent.Failure;
import dev.baton.agent.Threads;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.mysql.Checksums;
import dev.baton.agent.mysql.Endpoint;
import dev.baton.agent.mysql.Table;
import dev.baton.agent.store.ClusterStore;
import dev.baton.policies.leader.World;
import dev.baton.policies.observed.Channel;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.NodeChange;
import dev.baton.policies.recorded.NodeChange.Action;
import dev.baton.policies.value.NodeName;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** {@code node verify}: compares every table of a replica with the primary's, while both work. */
public final class Verification {
  private static final long LIST_MILLIS = 600_000;
  private static final long CHUNK_MILLIS = 200;
  private static final long FIRST_CHUNK_ROWS = 2_000;
  private static final long PROGRESS_MILLIS = 2_000;
  private static final int MOST_CHUNKS_LISTED = 5;

  /** What was compared, in the shape that {@code node verify --json} promises. */
  public record Result(
      NodeName node,
      NodeName primary,
      boolean matches,
      int tables,
      long rows,
      long durationMs,
      List<Difference> differences) {}

  /**
   * One table that differs.
   *
   * @param where conditions that select the first few chunks that differ
   */
  public record Difference(String table, String problem, List<String> where) {}

  private final TablePair pair;
  private final Consumer<String> progress;
  private final List<Difference> differences = new ArrayList<>();
  private long estimate;
  private long rows;
  private long saidAt = Threads.uptime();

  private Verification(TablePair pair, Consumer<String> progress) {
    this.pair = pair;
    this.progress = progress;
  }

  /** A difference marks the node as unverified, and a match lifts that mark. */
  public static Result run(
      HostConfig config, ClusterStore store, NodeName node, Consumer<String> progress)
      throws InterruptedException {
    Nodes nodes = new Nodes(config, store);
    World world = Overview.read(config, store).world();
    Nodes.requireMember(world, node);
    String objection = objection(world, node);
    if (objection != null) {
      throw Failure.refused("cannot verify " + node + ": " + objection);
    }
    Result result;
    try (TablePair pair =
        new TablePair(
            Endpoint.of(config, world.member(world.primary())),
            Endpoint.of(config, world.member(node)),
            world.reign().term())) {
      // The catalogue hides what an account may not read, and nothing would differ.
      pair.primary.require("comparing tables", "SELECT", "LOCK TABLES");
      pair.replica.require("comparing tables", "SELECT");
      result = new Verification(pair, progress).compareAll();
    }
    ClusterRecord record = Overview.requireRecord(config, store.read());
    if (record.reign().term() != world.reign().term()) {
      throw Failure.failed("the primary changed during the comparison; run it again");
    }
    if (!result.matches()) {
      int more = result.differences().size() - 1;
      String finding =
          "it differs from the primary in "
              + result.differences().get(0).table()
              + (more == 0 ? "" : " and " + more + " more");
      progress.accept(node + ": " + finding + "; marking it as unverified");
      nodes.ask(node, new NodeChange(Action.DIFFERS, world.record().revision(), finding));
    } else if (record.marks(node).unverified() != null) {
      nodes.ask(node, new NodeChange(Action.MATCHES, world.record().revision(), ""));
    }
    return result;
  }

  private static @Nullable String objection(World world, NodeName node) {
    Snapshot snapshot = world.snapshot(node);
    if (node.equals(world.primary())) {
      return "it is the primary, which the others are compared with";
    }
    if (world.reigning() == null || snapshot == null) {
      return (snapshot == null ? node : world.primary()) + " is out of reach; see 'baton status'";
    }
    if (snapshot.filtered() || snapshot.delayed()) {
      return "it is a "
          + (snapshot.filtered() ? "filtered" : "delayed")
          + " replica, so its rows are not meant to be equal";
    }
    return snapshot.applying() && snapshot.receiver() == Channel.Receiver.RUNNING
        ? null
        : "it is not replicating; see 'baton status'";
  }

  private Result compareAll() {
    long began = Threads.uptime();
    progress.accept("waiting for " + pair.replica.name() + " to catch up");
    Map<String, Table> ours = pair.primary.call(LIST_MILLIS, Table::all);
    pair.catchUp();
    Map<String, Table> theirs = pair.replica.call(LIST_MILLIS, Table::all);
    estimate = ours.values().stream().mapToLong(Table::estimatedRows).sum();
    progress.accept("comparing " + ours.size() + " tables with those of " + pair.primary.name());
    theirs.forEach(
        (name, table) -> {
          if (!ours.containsKey(name)) {
            differ(table, "is not on " + pair.primary.name());
          }
        });
    ours.forEach(
        (name, table) -> {
          Table copy = theirs.get(name);
          if (copy == null || !copy.hasColumnsOf(table)) {
            differ(table, copy == null ? "is not on " + pair.replica.name() : "has other columns");
          } else {
            compare(table);
          }
        });
    if (!differences.isEmpty() && !isUnaltered(ours, pair.primary.call(LIST_MILLIS, Table::all))) {
      throw Failure.failed(
          "a table was created, altered or dropped during the comparison; run it again");
    }
    return new Result(
        pair.replica.name(),
        pair.primary.name(),
        differences.isEmpty(),
        ours.size(),
        rows,
        Threads.uptime() - began,
        differences);
  }

  private static boolean isUnaltered(Map<String, Table> before, Map<String, Table> after) {
    return before.keySet().equals(after.keySet())
        && before.entrySet().stream()
            .allMatch(
                table ->
                    table
                        .getValue()
                        .hasColumnsOf(Objects.requireNonNull(after.get(table.getKey()))));
  }

  private void differ(Table table, String problem) {
    differences.add(new Difference(table.toString(), problem, List.of()));
  }

  private void compare(Table table) {
    List<String> where = new ArrayList<>();
    long size = FIRST_CHUNK_ROWS;
    long chunks = 0;
    long differing = 0;
    long surplus = 0;
    for (List<String> after = List.of(); chunks == 0 || !after.isEmpty(); chunks++) {
      long began = Threads.uptime();
      Checksums.Chunk chunk = pair.next(table, after, size);
      TablePair.Sums sums = pair.compare(chunk);
      if (!sums.agree() && differing++ < MOST_CHUNKS_LISTED) {
        where.add(chunk.condition());
      }
      surplus += sums.replica().rows() - sums.primary().rows();
      rows += sums.primary().rows();
      after = chunk.upTo();
      size =
          Math.max(
              FIRST_CHUNK_ROWS / 10,
              Math.min(size * 4, size * CHUNK_MILLIS / Math.max(1, Threads.uptime() - began)));
      report(table);
    }
    if (differing > 0) {
      String count =
          surplus == 0
              ? ""
              : "; "
                  + pair.replica.name()
                  + " has "
                  + Math.abs(surplus)
                  + (surplus > 0 ? " more" : " fewer")
                  + (Math.abs(surplus) == 1 ? " row" : " rows");
      differences.add(
          new Difference(
              table.toString(),
              "differs in " + differing + " of " + chunks + " chunks" + count,
              where));
    }
  }

  private void report(Table table) {
    if (Threads.uptime() - saidAt >= PROGRESS_MILLIS) {
      saidAt = Threads.uptime();
      progress.accept(
          rows + " of about " + Math.max(rows, estimate) + " rows compared; now in " + table);
    }
  }
}
