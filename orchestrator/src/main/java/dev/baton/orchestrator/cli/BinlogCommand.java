package dev.baton.orchestrator.cli;

import picocli.CommandLine.Command;

@Command(
    name = "binlog",
    description = "Work with binary logs.",
    subcommands = {BinlogShowCommand.class, BinlogPurgeCommand.class})
final class BinlogCommand {
  private BinlogCommand() {}
}
