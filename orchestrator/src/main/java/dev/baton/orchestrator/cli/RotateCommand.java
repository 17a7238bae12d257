package dev.baton.orchestrator.cli;

import dev.baton.agent.config.HostConfig;
import dev.baton.agent.store.ClusterStore;
import dev.baton.orchestrator.Rotation;
import picocli.CommandLine.Command;

@Command(
    name = "rotate",
    description = "Put this file's next secrets and TLS settings into force, with no outage.")
final class RotateCommand extends ChangeCommand {
  @Override
  int run(HostConfig config, ClusterStore store) throws InterruptedException {
    Rotation rotation = new Rotation(config, store, store.keyring(config));
    return agreed(rotation.plan()) ? done(rotation.apply(Text::progress)) : 0;
  }
}
