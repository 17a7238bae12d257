package dev.baton.orchestrator.cli;

import dev.baton.orchestrator.Promotions;
import dev.baton.policies.recorded.Request;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "failover", description = "Replace the primary without its help.")
final class FailoverCommand extends PromotionCommand {
  @Option(
      names = "--accept-loss",
      description = "Go ahead even if acknowledged writes may be left behind. The plan names them.")
  private boolean acceptLoss;

  @Override
  Promotions.Wish wish() {
    return new Promotions.Wish(Request.Kind.FAILOVER, to, overrides(), acceptLoss);
  }
}
