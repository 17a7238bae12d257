package dev.baton.orchestrator;

import dev.baton.agent.Failure;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.store.ClusterStore;
import dev.baton.agent.store.View;
import dev.baton.policies.leader.Assessment;
import dev.baton.policies.leader.Repointing;
import dev.baton.policies.leader.World;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.HistoryEntry;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.recorded.Positions;
import dev.baton.policies.recorded.Repoint;
import dev.baton.policies.recorded.Request;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Spelling;
import io.github.resilience4j.retry.Retry;
import io.github.resilience4j.retry.RetryConfig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;

/** Has the leader attach one replica to a source, and waits to see it follow. */
public final class Repoints {
  private static final Retry UNTIL_SETTLED =
      Retry.of(
          "repoint",
          RetryConfig.<Boolean>custom()
              .maxAttempts(80)
              .waitDuration(Duration.ofMillis(250))
              .retryOnResult(settled -> !settled)
              .retryOnException(error -> false)
              .build());

  private final HostConfig config;
  private final ClusterStore store;

  public Repoints(HostConfig config, ClusterStore store) {
    this.config = config;
    this.store = store;
  }

  /** Throws if it cannot go ahead. */
  public static List<String> plan(Overview overview, NodeName node, Repoint repoint) {
    World world = overview.world();
    for (NodeName named : List.of(node, repoint.source())) {
      if (!world.members().containsKey(named)) {
        throw Failure.usage(
            "there is no node '"
                + named
                + "'; the members are "
                + Spelling.list(world.members().keySet()));
      }
    }
    String refusal =
        overview.leader() == null
            ? "no daemon leads the cluster"
            : Repointing.refusal(world, node, repoint);
    if (refusal != null) {
      throw Failure.refused("refused: " + refusal);
    }
    List<String> steps = new ArrayList<>();
    if (repoint.exact()) {
      steps.add(
          "make "
              + node
              + " follow "
              + repoint.source()
              + (world.reign().byPosition()
                  ? ", from the position that their logs prove"
                  : " by GTID")
              + ", and start its replication");
      return steps;
    }
    String start =
        repoint.start() == null ? "a little before its last heartbeat" : repoint.start().toString();
    steps.add(
        "drop the relay log of "
            + node
            + ", and make it follow "
            + repoint.source()
            + " from "
            + start);
    if (repoint.skip() != Repoint.Skip.NONE) {
      steps.add(
          "read that range first, and "
              + (repoint.insist()
                  ? "replay it whatever it holds"
                  : "refuse if it could replay wrongly with no error"));
      steps.add(
          (repoint.skip() == Repoint.Skip.SKIP_ERRORS
                  ? "pass over the rows"
                  : "drop each whole transaction")
              + " that meet error 1062 or 1032 there, in at most "
              + world.settings().mostSkips()
              + " transactions");
    }
    steps.add(
        "keep " + node + " from being promoted until 'baton node verify " + node + "' passes");
    return steps;
  }

  /** Gives the entry of any outcome. The node goes back to its usual source afterwards. */
  public HistoryEntry run(NodeName node, Repoint repoint, Consumer<String> progress)
      throws InterruptedException {
    long term = Overview.requireRecord(config, store.read()).reign().term();
    return new Errand(config, store, progress).run(Request.toRepoint(node, term, repoint));
  }

  /** Makes that source the node's usual one, and waits until it is seen to follow it. */
  public void settle(NodeName node, NodeName source) {
    View view = store.read();
    Member member = Objects.requireNonNull(view.members().get(node));
    NodeName upstream =
        source.equals(Overview.requireRecord(config, view).primary()) ? null : source;
    if (!Objects.equals(upstream, member.upstream())) {
      store.join(
          new Member(
              node,
              member.host(),
              member.port(),
              member.zone(),
              member.priority(),
              member.neverPromote(),
              upstream));
    }
    if (!UNTIL_SETTLED.executeSupplier(
        () -> follows(Overview.read(config, store).world(), node, source))) {
      World world = Overview.read(config, store).world();
      List<String> problems = Assessment.of(world).nodeProblems().getOrDefault(node, List.of());
      throw Failure.failed(
          node
              + " does not follow "
              + source
              + " yet: "
              + (!problems.isEmpty()
                  ? "it " + String.join("; it ", problems)
                  : "it stays with the primary while commits need it as an acker"));
    }
  }

  private static boolean follows(World world, NodeName node, NodeName source) {
    Positions positions = world.reign().positions();
    String unplaced = positions == null ? null : positions.unplaced().get(node);
    if (unplaced != null
        && source.equals(world.primary())
        && world.settings().skip() == Repoint.Skip.NONE) {
      throw Failure.failed(node + " is left as it is: it " + unplaced);
    }
    Snapshot snapshot = world.snapshot(node);
    return snapshot != null && snapshot.receivesFrom(world.member(source)) && snapshot.applying();
  }
}
