package dev.baton.policies.sim;

import dev.baton.policies.leader.Chores;
import dev.baton.policies.leader.World;
import dev.baton.policies.observed.Outside;
import dev.baton.policies.recorded.Chore;
import dev.baton.policies.recorded.Chore.Kind;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.Operation;
import dev.baton.policies.recorded.Request;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.Set;

/**
 * Hooks, a proxy and a webhook. Holds the leaders to their order: no primary opens before its hooks
 * have ended, no primary is fenced by hook, and no term's later chores are forgotten.
 */
final class Outsiders {
  private final Cluster cluster;
  private final Set<String> ended = new HashSet<>();
  private long promotedTerm = -1;

  boolean configured;
  boolean failing;

  Outsiders(Cluster cluster) {
    this.cluster = cluster;
  }

  void attend(Leader leader, World world) {
    if (!configured) {
      return;
    }
    Outside outside = leader.observations.outside();
    outside.configure(EnumSet.allOf(Kind.class));
    for (Chore chore : Chores.toStart(world)) {
      if (!leader.holdsEpoch()) {
        return;
      }
      if (chore.kind() == Kind.FENCE && chore.intent().from().equals(world.primary())) {
        throw new Violation("Hooks", "the primary is fenced by a hook");
      }
      outside.started(chore);
      cluster.note("running " + Chores.name(chore));
      cluster.time.after(1 + cluster.time.below(300), () -> end(leader, chore));
      cluster.milestone("running " + Chores.name(chore));
    }
  }

  private void end(Leader leader, Chore chore) {
    if (!leader.ended()) {
      ended.add(key(chore.kind(), chore.term()));
      leader.observations.outside().ended(chore, failing ? "exit status 1" : "");
      leader.wake();
    }
  }

  void recorded(ClusterRecord before, ClusterRecord next) {
    long term = next.reign().term();
    if (configured && term > before.reign().term()) {
      promotedTerm = term;
    }
    Operation operation = next.operation();
    if (term != promotedTerm) {
      return;
    }
    if (term > before.reign().term() && operation.request().kind() == Request.Kind.SWITCHOVER) {
      require(Kind.BEFORE_PROMOTION, term - 1);
      ended.add(key(Kind.BEFORE_PROMOTION, term));
    }
    if (cluster.host(next.primary()).mysqld.open() && term == before.reign().term()) {
      require(Kind.BEFORE_PROMOTION, term);
    }
    if (next.agenda().due().isEmpty()) {
      require(Kind.ROUTE, term);
      require(Kind.AFTER_PROMOTION, term);
    }
  }

  private void require(Kind kind, long term) {
    if (!ended.contains(key(kind, term))) {
      throw new Violation("Hooks", key(kind, term) + " never ran to its end");
    }
  }

  private static String key(Kind kind, long term) {
    return kind + " of term " + term;
  }
}
