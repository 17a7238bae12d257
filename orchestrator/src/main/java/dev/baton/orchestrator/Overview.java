package dev.baton.orchestrator;

import dev.baton.agent.Failure;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.mysql.Endpoint;
import dev.baton.agent.mysql.Errors;
import dev.baton.agent.mysql.Line;
import dev.baton.agent.mysql.Snapshots;
import dev.baton.agent.store.ClusterStore;
import dev.baton.agent.store.View;
import dev.baton.policies.command.Answer;
import dev.baton.policies.command.Order;
import dev.baton.policies.leader.Atlas;
import dev.baton.policies.leader.World;
import dev.baton.policies.observed.Heard;
import dev.baton.policies.observed.Observations;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.value.NodeName;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The cluster as a command sees it: the agents' reports in place of the leader's own readings. */
public record Overview(World world, @Nullable NodeName leader, Map<NodeName, Long> ageMillis) {
  private static final long READ_MILLIS = 2_500;

  /** A server whose agent has been quiet this long is asked directly. */
  private static final long QUIET_MILLIS = 3_000;

  public static Overview read(HostConfig config, ClusterStore store) {
    View view = store.read();
    // Before the first decoding, which on a busy host would make every report look old.
    long now = System.currentTimeMillis();
    ClusterRecord record = requireRecord(config, view);
    Map<NodeName, Heard> reports = new TreeMap<>();
    view.reports(0).forEach((node, heard) -> reports.put(node, new Heard(heard.report(), now)));
    Map<NodeName, CompletableFuture<Answer>> answers = new TreeMap<>();
    Map<NodeName, Long> ages = new TreeMap<>();
    // The last report of a host that has just died says that all is well.
    boolean doubted = reports.values().stream().anyMatch(heard -> heard.report().sight().isLost());
    for (Member member : view.members().values()) {
      Heard heard = reports.get(member.name());
      Snapshot snapshot = heard == null ? null : heard.report().snapshot();
      if (snapshot != null
          && !((doubted || snapshot.survey() == null) && member.name().equals(record.primary()))
          && Math.abs(now - view.reportedAt(member.name())) < QUIET_MILLIS
          && heard != null
          && heard.report().seen().term() == record.reign().term()) {
        answers.put(member.name(), CompletableFuture.completedFuture(Answer.done(snapshot)));
        ages.put(member.name(), Math.max(0, now - view.reportedAt(member.name())));
      } else {
        answers.put(member.name(), ask(Endpoint.of(config, member)));
      }
    }
    Observations observations = new Observations();
    answers.forEach(
        (node, answer) -> {
          observations.of(node).sent(Order.SURVEY, record.revision(), now);
          observations
              .of(node)
              .answered(Atlas.chart(record, view.members(), node, answer.join()), now);
        });
    List<NodeName> contenders = view.contenders();
    World world =
        new World(
            record,
            view.members(),
            view.settings(),
            view.pause(),
            reports,
            new TreeMap<>(),
            observations,
            config.node(),
            Set.copyOf(contenders),
            now,
            now);
    return new Overview(world, contenders.isEmpty() ? null : contenders.get(0), ages);
  }

  public static ClusterRecord requireRecord(HostConfig config, View view) {
    ClusterRecord record = view.record();
    if (record == null) {
      throw Failure.failed(
          "ZooKeeper has no record of '"
              + config.cluster()
              + "'; check cluster, or run 'baton init' on the primary");
    }
    return record;
  }

  private static CompletableFuture<Answer> ask(Endpoint endpoint) {
    Line line = new Line("overview", endpoint);
    return line.submit(READ_MILLIS, session -> Answer.done(Snapshots.read(session, true)))
        .exceptionally(error -> Answer.unknown(Errors.explain(endpoint, error)))
        .whenComplete((answer, error) -> line.close());
  }
}
