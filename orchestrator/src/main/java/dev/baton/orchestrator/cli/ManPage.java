package dev.baton.orchestrator.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Help;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/**
 * Run by the build, to write the man page and the shell completion from the commands themselves.
 */
final class ManPage {
  private final StringBuilder roff = new StringBuilder();

  private ManPage() {}

  public static void main(String[] args) throws IOException {
    CommandLine baton = Main.commandLine();
    Files.writeString(Path.of(args[0], "baton.1"), of(baton));
    Files.writeString(Path.of(args[0], "baton.bash"), AutoComplete.bash("baton", baton));
  }

  /** The commands that do something, as opposed to those that only group others. */
  static Stream<CommandSpec> leaves(CommandLine line) {
    return line.getSubcommands().isEmpty()
        ? Stream.of(line.getCommandSpec())
        : line.getSubcommands().values().stream().flatMap(ManPage::leaves);
  }

  /** Its options and parameters, but for --help and --version. */
  static List<ArgSpec> arguments(CommandSpec command) {
    return command.args().stream()
        .filter(
            arg -> !(arg instanceof OptionSpec flag && (flag.usageHelp() || flag.versionHelp())))
        .filter(arg -> !arg.hidden())
        .toList();
  }

  static String of(CommandLine baton) {
    ManPage page = new ManPage();
    CommandSpec root = baton.getCommandSpec();
    page.add(".TH BATON 1 \"\" \"" + root.version()[0] + "\"\n.ad l\n.nh\n.SH NAME");
    page.add("baton \\- " + text(root.usageMessage().description()));
    page.add(".SH SYNOPSIS\n.B baton\n.IR COMMAND \" [\" OPTION ...]\n.SH COMMANDS");
    leaves(baton).forEach(page::command);
    page.add(".SH EXIT STATUS");
    root.usageMessage().exitCodeList().forEach(page::item);
    page.add(".SH FILES");
    page.item("/etc/baton/baton.yml", "The host's file. A sample is in /usr/share/baton.");
    page.item("/usr/share/doc/baton", "The manual.");
    return page.roff.toString();
  }

  private void command(CommandSpec command) {
    add(".SS " + text(command.qualifiedName()));
    add(text(new Help(command, Help.defaultColorScheme(Help.Ansi.OFF)).synopsis(0)));
    add(".PP\n" + text(command.usageMessage().description()));
    for (ArgSpec argument : arguments(command)) {
      item(
          argument instanceof OptionSpec option
              ? String.join(", ", option.names())
                  + (option.arity().max() > 0 ? " " + option.paramLabel() : "")
              : argument.paramLabel(),
          argument.description());
    }
  }

  private void item(String tag, String... description) {
    add(".TP\n\\fB" + text(tag) + "\\fR\n" + text(description));
  }

  private void add(String lines) {
    roff.append(lines).append('\n');
  }

  /** One line that roff takes for no request, with hyphens that can be pasted into a shell. */
  private static String text(String... lines) {
    String line = String.join(" ", lines).strip().replaceAll("\\s+", " ");
    return line.replace("\\", "\\e").replace("-", "\\-").replaceFirst("^[.']", "\\\\&$0");
  }
}
