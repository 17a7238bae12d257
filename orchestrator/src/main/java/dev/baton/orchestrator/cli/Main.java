package dev.baton.orchestrator.cli;

import dev.baton.agent.Failure;
import dev.baton.agent.Threads;
import dev.baton.agent.store.View;
import dev.baton.policies.recorded.Policy;
import dev.baton.policies.value.Durations;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Spelling;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import org.slf4j.helpers.NOP_FallbackServiceProvider;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ScopeType;

/** The {@code baton} command. */
@Command(
    name = "baton",
    description = "Keeps a MySQL cluster writable without losing an acknowledged write.",
    scope = ScopeType.INHERIT,
    mixinStandardHelpOptions = true,
    versionProvider = Main.Version.class,
    sortOptions = false,
    synopsisSubcommandLabel = "COMMAND",
    exitCodeListHeading = "%nExit status:%n",
    exitCodeList = {
      "0:done, or healthy",
      "1:failed, or unhealthy",
      "2:wrong usage or configuration",
      "3:refused, with nothing changed"
    })
public final class Main {
  private static final List<Class<?>> COMMANDS =
      List.of(
          DemoCommand.class,
          InitCommand.class,
          DaemonCommand.class,
          StatusCommand.class,
          DoctorCommand.class,
          SwitchoverCommand.class,
          FailoverCommand.class,
          RepointCommand.class,
          BeforeStopCommand.class,
          NodeCommand.class,
          HistoryCommand.class,
          SalvageCommand.class,
          BinlogCommand.class,
          RollingDdlCommand.class,
          ConfigCommand.class,
          PauseCommand.class,
          ResumeCommand.class,
          ReleaseCommand.class,
          RotateCommand.class);

  private Main() {}

  static final class Version implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {"baton " + Main.class.getPackage().getImplementationVersion()};
    }
  }

  public static void main(String[] args) {
    if (named(args).stream().anyMatch(command -> !command.equals(DaemonCommand.class))) {
      // Only the daemon logs, and setting a logger up would slow every other command.
      System.setProperty("slf4j.provider", NOP_FallbackServiceProvider.class.getName());
      System.setProperty("slf4j.internal.verbosity", "WARN");
      // Takes as long as reading the arguments and reaching ZooKeeper, and needs neither.
      Threads.named("prepare").newThread(View::prepare).start();
    }
    System.exit(run(args));
  }

  static int run(String... args) {
    // Describing every command to the parser takes a quarter of a second.
    List<Class<?>> named = named(args);
    return commandLine(named.isEmpty() ? COMMANDS : named).execute(args);
  }

  private static List<Class<?>> named(String... args) {
    return COMMANDS.stream()
        .filter(type -> args.length > 0 && type.getAnnotation(Command.class).name().equals(args[0]))
        .toList();
  }

  static CommandLine commandLine() {
    return commandLine(COMMANDS);
  }

  private static CommandLine commandLine(List<Class<?>> commands) {
    CommandLine baton = new CommandLine(new Main());
    commands.forEach(baton::addSubcommand);
    return baton
        // An argument such as a reason may begin with '@'.
        .setExpandAtFiles(false)
        .registerConverter(NodeName.class, checked(NodeName::new))
        .registerConverter(Policy.class, checked(text -> Spelling.parse(Policy.class, text)))
        .registerConverter(
            Duration.class, checked(text -> Duration.ofMillis(Durations.parseMillis(text))))
        .setParameterExceptionHandler((error, unused) -> misused(error))
        .setExecutionExceptionHandler((error, command, parsed) -> failed(error));
  }

  private static <T> CommandLine.ITypeConverter<T> checked(Function<String, T> parse) {
    return text -> {
      try {
        return parse.apply(text);
      } catch (IllegalArgumentException wrong) {
        throw new CommandLine.TypeConversionException(wrong.getMessage());
      }
    };
  }

  private static int misused(CommandLine.ParameterException error) {
    String command = error.getCommandLine().getCommandSpec().qualifiedName();
    List<String> guesses =
        error instanceof CommandLine.UnmatchedArgumentException unmatched
            ? unmatched.getSuggestions()
            : List.of();
    String hint =
        guesses.isEmpty() ? "see '" + command + " --help'" : "did you mean " + guesses.get(0) + "?";
    return complain(error.getMessage() + "; " + hint, Failure.USAGE);
  }

  private static int failed(Exception error) throws Exception {
    if (error instanceof Failure failure) {
      return complain(String.valueOf(failure.getMessage()), failure.status());
    }
    throw error;
  }

  private static int complain(String message, int status) {
    System.err.println("baton: " + Text.printable(message));
    return status;
  }
}
