package dev.baton.orchestrator.cli;

import dev.baton.agent.Failure;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.config.Secret;
import dev.baton.agent.store.ClusterStore;
import dev.baton.orchestrator.Adoption;
import java.io.Console;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "init",
    description =
        "Bring this host's running MySQL into the cluster, the primary first. Safe to repeat.")
final class InitCommand extends ChangeCommand {
  @Option(
      names = "--admin-user",
      required = true,
      paramLabel = "USER",
      description =
          "A MySQL administrator. The password comes from $BATON_ADMIN_PASSWORD or a prompt.")
  private String adminUser = "";

  @Override
  int run(HostConfig config, ClusterStore store) throws InterruptedException {
    try (Adoption adoption = new Adoption(config, store, adminUser, passwordOf(adminUser))) {
      if (!agreed(adoption.plan())) {
        return 0;
      }
      adoption.apply();
    }
    return done(
        config.node() + " is a member of " + config.cluster() + "; start 'baton daemon' here");
  }

  static Secret passwordOf(String adminUser) {
    String given = System.getenv("BATON_ADMIN_PASSWORD");
    Console console = Text.terminal();
    if (given != null) {
      return new Secret(given);
    }
    char[] typed = console == null ? null : console.readPassword("Password of %s: ", adminUser);
    if (typed == null) {
      throw Failure.usage("set $BATON_ADMIN_PASSWORD (it may be empty), or run this at a terminal");
    }
    return new Secret(new String(typed));
  }
}
