package dev.baton.orchestrator.cli;

import dev.baton.agent.Failure;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.store.ClusterStore;
import dev.baton.orchestrator.Errand;
import dev.baton.orchestrator.Overview;
import dev.baton.orchestrator.PastOperation;
import dev.baton.orchestrator.Repoints;
import dev.baton.policies.leader.World;
import dev.baton.policies.recorded.HistoryEntry;
import dev.baton.policies.recorded.Repoint;
import dev.baton.policies.value.BinlogPosition;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Spelling;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "repoint", description = "Attach a replica to a source, by GTID or by position.")
final class RepointCommand extends ChangeCommand {
  private static final Pattern LOG_NAME = Pattern.compile("[^/\\p{Cntrl}]{1,500}\\.\\d{6,10}");

  @Parameters(paramLabel = "NODE", description = "The replica.")
  private @Nullable NodeName node;

  @Option(
      names = "--source",
      paramLabel = "NODE",
      description = "The member to follow. Default: the primary.")
  private @Nullable NodeName source;

  @Option(
      names = "--file",
      paramLabel = "FILE",
      description = "Without GTIDs: the source's binary log to start in.")
  private @Nullable String file;

  @Option(names = "--position", paramLabel = "OFFSET", description = "Where in that file to start.")
  private @Nullable Long position;

  @Option(
      names = "--skip",
      paramLabel = "POLICY",
      description =
          "none, skip-transaction or skip-errors: replay an overlap, passing over errors 1062 and 1032. Default with --file: repoint.skip.")
  private @Nullable String skip;

  @Option(
      names = "--insist",
      description = "Replay an overlap even if it could go wrong with no error.")
  private boolean insist;

  @Override
  int run(HostConfig config, ClusterStore store) throws InterruptedException {
    NodeName replica = Objects.requireNonNull(node);
    BinlogPosition start = start();
    Overview overview = Overview.read(config, store);
    World world = overview.world();
    Repoint.Skip fallback = start == null ? Repoint.Skip.NONE : world.settings().skip();
    Repoint repoint =
        new Repoint(
            source != null ? source : world.primary(),
            start,
            skip == null ? fallback : policy(skip),
            insist);
    if (!agreed(Repoints.plan(overview, replica, repoint))) {
      return 0;
    }
    Repoints repoints = new Repoints(config, store);
    HistoryEntry entry = repoints.run(replica, repoint, Text::progress);
    if (json) {
      Text.json(PastOperation.of(entry));
    }
    Errand.requireDone(entry);
    repoints.settle(replica, repoint.source());
    if (!json) {
      Text.println(repoint.exact() ? replica + " follows " + repoint.source() : entry.summary());
    }
    return 0;
  }

  private static Repoint.Skip policy(String text) {
    try {
      return Spelling.parse(Repoint.Skip.class, text);
    } catch (IllegalArgumentException wrong) {
      throw Failure.usage("--skip: " + wrong.getMessage());
    }
  }

  private @Nullable BinlogPosition start() {
    if (file == null && position == null) {
      return null;
    }
    if (file == null || position == null) {
      throw Failure.usage("--file and --position go together");
    }
    if (!LOG_NAME.matcher(file).matches()) {
      throw Failure.usage(
          "--file: '" + file + "' is not the name of a binary log, such as binlog.000012");
    }
    if (position < BinlogPosition.FIRST_EVENT || position > 0xffffffffL) {
      throw Failure.usage("--position: " + position + " is outside 4 to 4294967295");
    }
    return new BinlogPosition(file, position);
  }
}
