package dev.baton.orchestrator.cli;

import dev.baton.agent.Failure;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.store.ClusterStore;
import dev.baton.orchestrator.Verification;
import dev.baton.policies.value.Durations;
import dev.baton.policies.value.NodeName;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "verify",
    description = "Compare a replica's tables with the primary's, while both work.")
final class VerifyCommand extends ClusterCommand {
  @Parameters(paramLabel = "NODE")
  private NodeName node = NodeCommand.UNSET;

  @Option(
      names = {"-y", "--yes"},
      hidden = true)
  @SuppressWarnings("unused") // It asks nothing, but scripts pass this to every node command.
  private boolean yes;

  @Override
  int run(HostConfig config, ClusterStore store) throws InterruptedException {
    Verification.Result result = Verification.run(config, store, node, Text::progress);
    if (json) {
      Text.json(result);
    } else {
      for (Verification.Difference difference : result.differences()) {
        Text.println(difference.table() + " " + difference.problem());
        difference.where().stream()
            .filter(where -> !where.equals("TRUE"))
            .forEach(where -> Text.println("  WHERE " + where));
      }
      Text.println(
          node
              + (result.matches() ? " matches " : " differs from ")
              + result.primary()
              + ": "
              + result.tables()
              + " tables and "
              + result.rows()
              + " rows compared in "
              + Durations.format(result.durationMs())
              + (result.matches()
                  ? ""
                  : ". It is not promoted until it matches, or 'baton node rebuild "
                      + node
                      + "' has run"));
    }
    return result.matches() ? 0 : Failure.FAILED;
  }
}
