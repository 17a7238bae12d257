package dev.baton.orchestrator.cli;

import dev.baton.agent.config.HostConfig;
import dev.baton.agent.mysql.Endpoint;
import dev.baton.orchestrator.AdminLogin;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** An administrator's login to this host's server, for where Baton has no account yet. */
final class AdminOption {
  @Option(
      names = "--admin-user",
      paramLabel = "USER",
      description =
          "Before 'baton init' has run here: a MySQL administrator. The password comes from $BATON_ADMIN_PASSWORD or a prompt.")
  private @Nullable String user;

  boolean isGiven() {
    return user != null;
  }

  /** Null if none was named. */
  @Nullable Endpoint login(HostConfig config) {
    return user == null ? null : AdminLogin.of(config, user, InitCommand.passwordOf(user));
  }
}
