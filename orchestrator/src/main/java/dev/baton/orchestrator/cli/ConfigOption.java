package dev.baton.orchestrator.cli;

import dev.baton.agent.config.HostConfig;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Finds the host's file. */
final class ConfigOption {
  @Option(
      names = "--config",
      paramLabel = "FILE",
      description = "The host's file. Default: $BATON_CONFIG, else /etc/baton/baton.yml.")
  private @Nullable Path file;

  HostConfig read() {
    String named = System.getenv().getOrDefault("BATON_CONFIG", "");
    return HostConfig.read(
        file != null ? file : Path.of(named.isEmpty() ? "/etc/baton/baton.yml" : named));
  }
}
