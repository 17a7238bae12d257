package dev.baton.orchestrator;

import dev.baton.agent.Failure;
import dev.baton.agent.store.ClusterStore;
import java.util.List;

/** Past operations, for the command line and the API. */
public final class History {
  private History() {}

  /** Newest first. */
  public static List<PastOperation> latest(ClusterStore store, long most) {
    return store.historyIds().stream()
        .limit(most)
        .flatMap(id -> store.history(id).stream())
        .map(PastOperation::of)
        .toList();
  }

  public static PastOperation find(ClusterStore store, long id) {
    return PastOperation.of(
        store
            .history(id)
            .orElseThrow(
                () ->
                    Failure.usage("there is no operation " + id + "; 'baton history' lists them")));
  }
}
