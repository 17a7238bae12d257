package dev.baton.orchestrator.cli;

import dev.baton.agent.Failure;
import java.io.Console;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import picocli.CommandLine.Option;

/** A command that changes something: it shows its plan and asks. */
abstract class ChangeCommand extends ClusterCommand {
  @Option(
      names = {"-y", "--yes"},
      description = "Go ahead without asking.")
  private boolean yes;

  @Option(names = "--dry-run", description = "Stop after the plan.")
  private boolean dryRun;

  /** False after a dry run. Throws unless the operator agrees. */
  boolean agreed(List<String> plan) {
    if (dryRun && json) {
      Text.json(Map.of("plan", plan));
      return false;
    }
    Consumer<String> out = dryRun ? Text::println : Text::progress;
    Console console = Text.terminal();
    if (!dryRun && !yes && console == null) {
      throw Failure.refused(
          "there is no terminal to ask at; add --yes to go ahead, or --dry-run to see the plan");
    }
    out.accept("Plan:");
    plan.forEach(step -> out.accept("  - " + step));
    if (!dryRun && !yes && console != null) {
      String answer = Objects.requireNonNullElse(console.readLine("Go ahead? [y/N] "), "");
      if (!answer.strip().matches("(?i)y|yes")) {
        throw Failure.refused("cancelled; nothing was changed");
      }
    }
    return !dryRun;
  }
}
