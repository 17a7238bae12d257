package dev.baton.orchestrator.cli;

import dev.baton.agent.Failure;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.store.ClusterStore;
import dev.baton.orchestrator.Purge;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "purge",
    description = "Remove, on every member, the binary logs that no member needs.")
final class BinlogPurgeCommand extends ChangeCommand {
  @Option(
      names = "--keep",
      paramLabel = "FILES",
      description = "Leave at least this many on each member, as for a backup. Default: 1.")
  private int keep = 1;

  @Override
  int run(HostConfig config, ClusterStore store) {
    if (keep < 1) {
      throw Failure.usage("--keep must be at least 1, for the file that is being written");
    }
    try (Purge purge = new Purge(config, store)) {
      List<Purge.Cut> plan = purge.plan(keep);
      if (!agreed(plan.stream().map(cut -> describe(cut, "remove")).toList())) {
        return 0;
      }
      List<Purge.Cut> done = purge.apply(plan, Text::progress);
      if (json) {
        Text.json(done);
      } else {
        done.forEach(cut -> Text.println(describe(cut, "removed")));
      }
      return 0;
    }
  }

  private static String describe(Purge.Cut cut, String verb) {
    String files =
        cut.files() == 0
            ? "nothing"
            : String.format(
                Locale.ROOT,
                "%d %s (%,.1f MiB)",
                cut.files(),
                cut.files() == 1 ? "file" : "files",
                cut.bytes() / 1_048_576.0);
    return cut.node()
        + ": "
        + verb
        + " "
        + files
        + (cut.keptFrom() == null ? "" : ", keeping the logs from " + cut.keptFrom() + " on")
        + (cut.keptBecause() == null ? "" : ", because " + cut.keptBecause());
  }
}
