package dev.baton.orchestrator.cli;

import dev.baton.agent.Failure;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.store.ClusterStore;
import dev.baton.orchestrator.RollingDdl;
import dev.baton.policies.routine.IndexChange;
import dev.baton.policies.routine.IndexStatement;
import dev.baton.policies.value.Durations;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "rolling-ddl",
    description =
        "Add or drop an index on each replica in turn, switch over, and do the old primary.")
final class RollingDdlCommand extends ChangeCommand {
  @Parameters(
      paramLabel = "SQL",
      description = "Such as 'CREATE INDEX by_day ON shop.orders (day)'.")
  private String sql = "";

  @Option(
      names = "--drain",
      paramLabel = "DURATION",
      description = "How long load balancers get to notice that a replica is out. Default: 3s.")
  private Duration drain = Duration.ofSeconds(3);

  @Override
  int run(HostConfig config, ClusterStore store) throws InterruptedException {
    IndexChange change = parse();
    RollingDdl rolling = new RollingDdl(config, store, change, Text::progress);
    List<String> plan = rolling.plan();
    String state = (change.adds() ? "every member has " : "no member has ") + change.subject();
    if (!agreed(plan.isEmpty() ? List.of("nothing: " + state) : plan)) {
      return 0;
    }
    RollingDdl.Result result = stoppably(rolling);
    Long pause = result.pauseMs();
    if (json) {
      Text.json(result);
      return 0;
    }
    return done(
        state
            + (pause == null
                ? ""
                : "; "
                    + result.primary()
                    + " is the primary now, and opened after "
                    + Durations.format(pause)));
  }

  private IndexChange parse() {
    try {
      return IndexStatement.parse(sql);
    } catch (IndexStatement.Unsafe unsafe) {
      throw Failure.refused("refused: " + unsafe.getMessage());
    } catch (IllegalArgumentException wrong) {
      throw Failure.usage(
          wrong.getMessage() + "; write, for instance, CREATE INDEX by_day ON shop.orders (day)");
    }
  }

  /** On Ctrl-C the process stays until the replica that is out has been put back. */
  private RollingDdl.Result stoppably(RollingDdl rolling) throws InterruptedException {
    CompletableFuture<Boolean> ended = new CompletableFuture<>();
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(
                () -> {
                  rolling.stop();
                  if (!ended.isDone()) {
                    Text.progress("stopping; the same command resumes");
                  }
                  ended.join();
                }));
    try {
      return rolling.run(drain.toMillis());
    } finally {
      ended.complete(true);
    }
  }
}
