package dev.baton.orchestrator.cli;

import dev.baton.agent.Failure;
import dev.baton.agent.config.HostConfig;
import dev.baton.orchestrator.Daemon;
import dev.baton.orchestrator.Observer;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "daemon", description = "Run this host's agent, and stand for leader.")
final class DaemonCommand implements Callable<Integer> {
  @Mixin private final ConfigOption file = new ConfigOption();

  @Option(
      names = "--observe",
      description =
          "Change nothing, and log what Baton would do. Safe beside another tool, and before 'baton init'.")
  private boolean observe;

  @Mixin private final AdminOption admin = new AdminOption();

  @Option(names = "--verbose", description = "Also log each command and how long it took.")
  private boolean verbose;

  @Override
  public Integer call() throws InterruptedException {
    Logging.setVerbose(verbose || System.getenv("BATON_VERBOSE") != null);
    HostConfig config = file.read();
    if (observe) {
      Observer.run(config, admin.login(config));
    } else if (admin.isGiven()) {
      throw Failure.usage(
          "--admin-user goes with --observe; the daemon itself uses the account that 'baton init' makes");
    } else {
      Daemon.run(config);
    }
    return 0;
  }
}
