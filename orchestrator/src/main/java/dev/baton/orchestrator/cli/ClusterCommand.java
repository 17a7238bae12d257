package dev.baton.orchestrator.cli;

import dev.baton.agent.config.HostConfig;
import dev.baton.agent.store.ClusterStore;
import dev.baton.agent.store.Zoo;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** A command that works on the cluster through ZooKeeper. */
abstract class ClusterCommand implements Callable<Integer> {
  @Mixin private final ConfigOption file = new ConfigOption();

  @Option(names = "--json", description = "Print the result as JSON.")
  boolean json;

  /** Gives the exit status. */
  abstract int run(HostConfig config, ClusterStore store) throws InterruptedException;

  @Override
  public Integer call() throws InterruptedException {
    HostConfig config = file.read();
    try (Zoo zoo = new Zoo(config)) {
      return run(config, new ClusterStore(zoo));
    }
  }

  /** Prints the one-line result of a change. */
  int done(String result) {
    if (json) {
      Text.json(Map.of("result", result));
    } else {
      Text.println(result);
    }
    return 0;
  }
}
