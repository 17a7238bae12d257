package dev.baton.policies.leader;

import dev.baton.policies.recorded.Agenda;
import dev.baton.policies.recorded.Chore;
import dev.baton.policies.recorded.Chore.Kind;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.HistoryEntry;
import dev.baton.policies.recorded.HistoryEntry.Outcome;
import dev.baton.policies.recorded.Operation;
import dev.baton.policies.recorded.Operation.Phase;
import dev.baton.policies.recorded.Operation.Step;
import dev.baton.policies.recorded.Request;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Spelling;
import java.util.ArrayList;
import java.util.List;

/** Puts chores into the very write that makes them due, so that no crash can come between. */
final class Scheduling {
  private final Cycle cycle;
  private final ClusterRecord before;
  private final ClusterRecord next;
  private final List<Chore> due;

  private Scheduling(Cycle cycle, ClusterRecord next) {
    this.cycle = cycle;
    this.before = cycle.world().record();
    this.next = next;
    this.due = new ArrayList<>(next.agenda().due());
  }

  static Decision addTo(Cycle cycle, Decision decision) {
    if (!(decision instanceof Decision.Amend amend)
        || (Chores.outside(cycle.world()).configured().isEmpty()
            && amend.next().agenda().due().isEmpty()
            && amend.next().agenda().ended().isEmpty())) {
      return decision;
    }
    return new Scheduling(cycle, amend.next()).addTo(amend);
  }

  private Decision addTo(Decision.Amend amend) {
    Operation was = before.operation();
    Operation is = next.operation();
    HistoryEntry entry = amend.ended();
    List<Chore> ended = next.agenda().ended();
    if (entry != null && was != null && entry.intent().id() == was.intent().id()) {
      entry = withChores(entry, ended);
      ended = List.of();
      operationEnded(was, entry);
    }
    if (is != null && next.reign().term() > before.reign().term()) {
      termBegan(is.intent());
    } else if (is != null && was == null && is.phase() == Phase.CATCH_UP) {
      add(Kind.BEFORE_PROMOTION, is.intent(), is.planned().candidate());
    }
    Agenda agenda = new Agenda(due, ended, next.agenda().alarm());
    return new Decision.Amend(next.with(agenda), entry, amend.reason());
  }

  /**
   * The fence waits for the term: any earlier, it could power off a primary that was only slow, or
   * one whose log is still needed.
   */
  private void termBegan(Operation.Intent intent) {
    NodeName primary = next.primary();
    due.removeIf(this::isOvertaken);
    if (intent.request().kind() != Request.Kind.SWITCHOVER) {
      if (!primary.equals(intent.from())) {
        add(Kind.FENCE, intent, primary);
      }
      add(Kind.BEFORE_PROMOTION, intent, primary);
    }
    add(Kind.ROUTE, intent, primary);
    add(Kind.AFTER_PROMOTION, intent, primary);
  }

  /** It would send traffic to an earlier primary, or fence the present one. */
  private boolean isOvertaken(Chore chore) {
    Operation.Intent intent = chore.intent();
    return switch (chore.kind()) {
      case FENCE -> intent != null && intent.from().equals(next.primary());
      case BEFORE_PROMOTION, ROUTE, AFTER_PROMOTION -> true;
      case AFTER_ABORT, ALERT -> false;
    };
  }

  private void operationEnded(Operation operation, HistoryEntry entry) {
    Operation.Intent intent = operation.intent();
    if (intent.request().kind() == Request.Kind.SWITCHOVER
        && intent.from().equals(next.primary())) {
      due.removeIf(chore -> chore.kind() == Kind.BEFORE_PROMOTION && chore.isOf(intent));
      add(Kind.AFTER_ABORT, intent, operation.planned().candidate());
    }
    String event =
        Spelling.of(intent.request().kind())
            + (entry.outcome() == Outcome.DONE ? "" : "-" + Spelling.of(entry.outcome()));
    String loss = entry.leftBehind() == null ? "" : "; left behind: " + entry.leftBehind();
    Alerts.add(cycle, due, intent, event, entry.summary() + loss);
  }

  private void add(Kind kind, Operation.Intent intent, NodeName to) {
    World world = cycle.world();
    if (Chores.outside(world).configured().contains(kind)) {
      due.add(
          new Chore(next.revision(), kind, world.now(), intent, next.reign().term(), to, "", ""));
    }
  }

  /** Each chore becomes a step of the phase that it ended in; failures reach the summary too. */
  private static HistoryEntry withChores(HistoryEntry entry, List<Chore> ended) {
    List<Step> steps = new ArrayList<>(entry.steps());
    StringBuilder summary = new StringBuilder(entry.summary());
    for (Chore chore : ended) {
      int place = steps.size();
      while (place > 1 && steps.get(place - 1).at() > chore.at()) {
        place--;
      }
      steps.add(place, new Step(steps.get(place - 1).phase(), chore.at(), Chores.describe(chore)));
      if (!chore.text().isEmpty()) {
        summary.append("; ").append(Chores.describe(chore));
      }
    }
    return new HistoryEntry(
        entry.intent(),
        entry.outcome(),
        entry.to(),
        entry.term(),
        summary.toString(),
        entry.leftBehind(),
        steps,
        entry.endedAt());
  }
}
