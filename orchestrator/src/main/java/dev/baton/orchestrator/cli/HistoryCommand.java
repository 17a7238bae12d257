package dev.baton.orchestrator.cli;

import dev.baton.agent.config.HostConfig;
import dev.baton.agent.store.ClusterStore;
import dev.baton.orchestrator.History;
import dev.baton.orchestrator.Overview;
import dev.baton.orchestrator.PastOperation;
import dev.baton.policies.value.Durations;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "history", description = "List past operations, or show one step by step.")
final class HistoryCommand extends ClusterCommand {
  @Parameters(arity = "0..1", paramLabel = "ID", description = "The operation to show in full.")
  private @Nullable Long id;

  @Override
  int run(HostConfig config, ClusterStore store) {
    Overview.requireRecord(config, store.read());
    if (id == null) {
      list(History.latest(store, Long.MAX_VALUE));
    } else {
      show(History.find(store, id));
    }
    return 0;
  }

  private void list(List<PastOperation> operations) {
    if (json) {
      Text.json(operations);
    } else if (operations.isEmpty()) {
      Text.println("No operations yet.");
    } else {
      List<List<String>> rows = new ArrayList<>();
      rows.add(List.of("ID", "STARTED", "KIND", "OUTCOME", "PAUSE", "SUMMARY"));
      for (PastOperation past : operations) {
        Long pause = past.pauseMs();
        rows.add(
            List.of(
                String.valueOf(past.id()),
                past.startedAt().replaceFirst("\\.\\d+", ""),
                past.kind(),
                past.outcome(),
                pause == null ? "-" : Durations.format(pause),
                past.summary()
                    + (past.leftBehind() == null ? "" : " (writes may be left behind)")));
      }
      Text.table(rows);
    }
  }

  private void show(PastOperation past) {
    if (json) {
      Text.json(past);
      return;
    }
    Text.println(
        "Operation "
            + past.id()
            + ": "
            + past.kind()
            + ", "
            + past.outcome()
            + ", began "
            + past.startedAt());
    Text.println(past.summary());
    if (past.leftBehind() != null) {
      Text.println("Left behind: " + past.leftBehind());
    }
    Text.println("");
    List<List<String>> rows = new ArrayList<>();
    rows.add(List.of("AT", "PHASE", "NOTE"));
    past.steps().forEach(step -> rows.add(List.of(step.atMs() + " ms", step.phase(), step.note())));
    rows.add(List.of(past.durationMs() + " ms", "end", ""));
    Text.table(rows);
  }
}
