package dev.baton.policies.leader;

import dev.baton.policies.command.Command;
import dev.baton.policies.command.Order;
import dev.baton.policies.command.Write;
import dev.baton.policies.observed.Observation;
import dev.baton.policies.observed.Sight;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.Diagnosis;
import dev.baton.policies.recorded.HistoryEntry;
import dev.baton.policies.recorded.HistoryEntry.Outcome;
import dev.baton.policies.recorded.Marks;
import dev.baton.policies.recorded.Operation;
import dev.baton.policies.recorded.Operation.Intent;
import dev.baton.policies.recorded.Operation.Phase;
import dev.baton.policies.recorded.Operation.Step;
import dev.baton.policies.recorded.Request;
import dev.baton.policies.recorded.Standing;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Sorted;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Collects the orders of one decision. */
final class Cycle {
  private static final long ROUTINE_MILLIS = 1_000;
  private static final long SURVEY_MILLIS = 5_000;
  private static final long WATCH_MILLIS = 50;
  private static final long LONGEST_BACK_OFF_MILLIS = 1_000;
  private static final int MOST_STEPS = 50;

  private final World world;
  private final Map<NodeName, Order> orders = new TreeMap<>();
  private final Set<NodeName> watched = new TreeSet<>();
  private @Nullable Write write;

  Cycle(World world) {
    this.world = world;
  }

  World world() {
    return world;
  }

  /** Dropped if the server is busy or already has an order; the next cycle decides afresh. */
  void order(NodeName node, Order order) {
    Observation seen = world.observation(node);
    // With no snapshot there is no connection, and a new one may meet a restarted server.
    if (ready(node) && (seen.snapshot() != null || !order.changes())) {
      orders.putIfAbsent(node, order);
    }
  }

  /** An order inside a pause, which no survey may slow. */
  void hurry(NodeName node, List<Command> commands) {
    order(node, new Order(commands, false));
  }

  void order(NodeName node, Command command) {
    order(node, new Order(List.of(command), true));
  }

  /** Reads the server often while something there is awaited. */
  void watch(NodeName node) {
    watched.add(node);
  }

  /** A snapshot taken since the operation's phase began, or null after asking for one. */
  @Nullable Snapshot fresh(NodeName node, Operation operation) {
    Snapshot snapshot = world.observation(node).settledSince(operation.since());
    if (snapshot == null) {
      order(node, Order.READ);
    }
    return snapshot;
  }

  void write(Write next) {
    if (write == null && world.observations().writer(world.primary()).ready(world.now())) {
      write = next;
    }
  }

  Decision act(Reason reason) {
    long routine = ROUTINE_MILLIS + (world.record().closesWrites() ? Operation.HUSH_MILLIS : 0);
    // No event tells when the last report that vouches for a doubted primary goes stale.
    long due = Detection.sights(world).stream().anyMatch(Sight::isLost) ? WATCH_MILLIS : routine;
    for (NodeName node : world.members().keySet()) {
      Observation seen = world.observation(node);
      long interval = watched.contains(node) ? WATCH_MILLIS : routine;
      long left = interval - (world.now() - seen.answeredAt());
      if (seen.snapshot() == null || left <= 0) {
        order(node, isSurveyDue(node, reason) ? Order.SURVEY : Order.READ);
      } else {
        due = Math.min(due, left);
      }
    }
    return new Decision.Act(Sorted.copy(orders), write, due, reason);
  }

  /** Half the cost of a reading. At rest only a quarantine or a removal waits on a replica's. */
  private boolean isSurveyDue(NodeName node, Reason reason) {
    Observation seen = world.observation(node);
    ClusterRecord record = world.record();
    return reason.kind() != Reason.Kind.IDLE
        || node.equals(world.primary())
        || seen.snapshot() == null
        || record.standing(node).state() == Standing.State.QUARANTINED
        || world.members().keySet().stream()
            .anyMatch(member -> record.marks(member).isFor(Marks.Purpose.REMOVAL))
        || !seen.surveyedSince(record.revision(), world.now() - SURVEY_MILLIS);
  }

  private boolean ready(NodeName node) {
    Observation seen = world.observation(node);
    // Dialling a crashed primary again at once would take processor time from its successor.
    int freeRetries = seen.unreachable() && hasCrashed(node) ? 0 : 1;
    long backOff = Math.min(LONGEST_BACK_OFF_MILLIS, 100L * (seen.failures() - freeRetries));
    return !seen.busy() && (backOff <= 0 || world.now() - seen.answeredAt() >= backOff);
  }

  private boolean hasCrashed(NodeName node) {
    Operation operation = world.record().operation();
    return operation != null
        && operation.intent().diagnosis() == Diagnosis.CRASHED
        && operation.intent().from().equals(node);
  }

  Decision.Amend amend(ClusterRecord next, String why) {
    return new Decision.Amend(next.withRevision(nextRevision()), null, Reason.working(why));
  }

  long nextRevision() {
    return world.record().revision() + 1;
  }

  /** Numbers a new operation, and takes its request off the queue. */
  Intent intent(@Nullable Long ticket, Request request, @Nullable Diagnosis diagnosis) {
    long id = world.record().tally().operations() + 1;
    return new Intent(id, ticket, request, world.primary(), diagnosis);
  }

  /** Records an operation as having entered a phase. */
  Decision.Amend enter(ClusterRecord next, Operation operation, Phase phase, String note) {
    List<Step> steps = new ArrayList<>(operation.steps());
    if (steps.size() >= MOST_STEPS) {
      steps.remove(MOST_STEPS / 2);
    }
    steps.add(new Step(phase, world.now(), note));
    Operation entered =
        new Operation(
            operation.intent(),
            nextRevision(),
            operation.plan(),
            operation.lagMillis(),
            List.copyOf(steps));
    return amend(counted(next, operation.intent()).withOperation(entered), note);
  }

  static Operation begin(Intent intent) {
    return new Operation(intent, 0, null, -1, List.of());
  }

  /** Ends the operation under way. */
  Decision.Amend finish(ClusterRecord next, Operation operation, Outcome outcome, String summary) {
    return close(next.withOperation(null), operation, outcome, summary);
  }

  /** Ends one operation and begins the next in one write, which no crash can split. */
  static Decision together(Decision.Amend ending, Decision.Amend beginning) {
    String why = ending.reason().text() + "; " + beginning.reason().text();
    return new Decision.Amend(beginning.next(), ending.ended(), Reason.working(why));
  }

  /** Answers a request without disturbing the operation under way. */
  Decision refuse(Intent intent, String why) {
    return close(counted(world.record(), intent), begin(intent), Outcome.REFUSED, why);
  }

  /** Answers a request that one change to the record fulfils. */
  Decision grant(ClusterRecord next, Intent intent, String summary) {
    return close(counted(next, intent), begin(intent), Outcome.DONE, summary);
  }

  Decision.Amend close(ClusterRecord next, Operation operation, Outcome outcome, String summary) {
    Operation.Plan plan = operation.plan();
    HistoryEntry entry =
        new HistoryEntry(
            operation.intent(),
            outcome,
            plan == null ? operation.request().to() : plan.candidate(),
            next.reign().term(),
            summary,
            plan == null ? null : plan.leftBehind(),
            operation.steps(),
            world.now());
    return new Decision.Amend(next.withRevision(nextRevision()), entry, Reason.working(summary));
  }

  static ClusterRecord counted(ClusterRecord record, Intent intent) {
    ClusterRecord.Tally tally = record.tally();
    return record.with(
        new ClusterRecord.Tally(
            Math.max(tally.operations(), intent.id()),
            Math.max(tally.lastTicket(), Objects.requireNonNullElse(intent.ticket(), -1L)),
            tally.lastFailoverAt()));
  }
}
