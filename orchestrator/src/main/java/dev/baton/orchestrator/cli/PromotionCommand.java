package dev.baton.orchestrator.cli;

import dev.baton.agent.config.HostConfig;
import dev.baton.agent.store.ClusterStore;
import dev.baton.orchestrator.Errand;
import dev.baton.orchestrator.Overview;
import dev.baton.orchestrator.PastOperation;
import dev.baton.orchestrator.Promotions;
import dev.baton.policies.recorded.HistoryEntry;
import dev.baton.policies.recorded.Policy;
import dev.baton.policies.recorded.Setting;
import dev.baton.policies.value.Durations;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Spelling;
import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** A command that moves the primary. */
abstract class PromotionCommand extends ChangeCommand {
  @Option(
      names = "--to",
      paramLabel = "NODE",
      description = "The node to promote. Default: the best.")
  @Nullable NodeName to;

  @Option(
      names = "--policy",
      paramLabel = "POLICY",
      description = "reliability-first or availability-first. Default: failover.policy.")
  private @Nullable Policy policy;

  /** The policy for this promotion, to which a command may add. */
  Map<Setting, String> overrides() {
    Map<Setting, String> overrides = new EnumMap<>(Setting.class);
    if (policy != null) {
      overrides.put(Setting.POLICY, Spelling.of(policy));
    }
    return overrides;
  }

  abstract Promotions.Wish wish();

  @Override
  public Integer call() throws InterruptedException {
    // A wrong option is reported before anything is read.
    wish();
    return super.call();
  }

  /** For another command, whose own plan has been agreed. */
  HistoryEntry unattended(HostConfig config, ClusterStore store) throws InterruptedException {
    Promotions.Proposal proposal = Promotions.propose(Overview.read(config, store), wish());
    proposal.steps().forEach(Text::progress);
    return new Errand(config, store, Text::progress).run(proposal.request());
  }

  @Override
  int run(HostConfig config, ClusterStore store) throws InterruptedException {
    Promotions.Proposal proposal = Promotions.propose(Overview.read(config, store), wish());
    if (!agreed(proposal.steps())) {
      return 0;
    }
    HistoryEntry entry = new Errand(config, store, Text::progress).run(proposal.request());
    if (json) {
      Text.json(PastOperation.of(entry));
    }
    Errand.requireDone(entry);
    return json ? 0 : succeeded(entry);
  }

  private static int succeeded(HistoryEntry entry) {
    Long pause = PastOperation.of(entry).pauseMs();
    Text.println(
        entry.summary() + (pause == null ? "" : "; it opened after " + Durations.format(pause)));
    if (entry.leftBehind() != null) {
      Text.println("Left behind: " + entry.leftBehind());
    }
    return 0;
  }
}
