package dev.baton.orchestrator.routing;

import dev.baton.agent.Failure;
import dev.baton.agent.Programs;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.config.Traffic;
import dev.baton.orchestrator.PastOperation;
import dev.baton.policies.leader.World;
import dev.baton.policies.recorded.Chore;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.recorded.Operation;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Spelling;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** One run of a hook. Its data goes in the environment, and never into the shell's line. */
final class Hook {
  private final HostConfig config;
  private final Chore.Kind kind;
  private final Map<String, String> data = new TreeMap<>();
  private volatile @Nullable Process process;

  Hook(HostConfig config, World world, Chore chore) {
    this.config = config;
    this.kind = chore.kind();
    Operation.Intent intent = Objects.requireNonNull(chore.intent());
    data.put("BATON_HOOK", Traffic.name(kind));
    data.put("BATON_CLUSTER", config.cluster());
    data.put("BATON_OPERATION_ID", String.valueOf(intent.id()));
    data.put("BATON_OPERATION", Spelling.of(intent.request().kind()));
    data.put("BATON_CAUSE", PastOperation.cause(intent));
    data.put("BATON_TERM", String.valueOf(chore.term()));
    data.put("BATON_EPOCH", String.valueOf(world.record().epoch()));
    describe("BATON_OLD_", world, intent.from());
    describe("BATON_NEW_", world, chore.to());
  }

  private void describe(String prefix, World world, NodeName node) {
    Member member = world.members().get(node);
    data.put(prefix + "PRIMARY", node.value());
    data.put(prefix + "HOST", member == null ? "" : member.host());
    data.put(prefix + "PORT", member == null ? "" : String.valueOf(member.port()));
  }

  /** Gives why it failed, or "". What it prints may hold secrets, so that stays on this host. */
  String run() throws InterruptedException {
    Path log = config.stateDir().resolve("hook-" + Traffic.name(kind) + ".log");
    ProcessBuilder command =
        new ProcessBuilder("/bin/sh", "-c", config.traffic().hooks().get(kind))
            .directory(config.traffic().home().toFile())
            .redirectOutput(log.toFile());
    command.environment().remove("BATON_ADMIN_PASSWORD");
    command.environment().putAll(data);
    try {
      Process started = Programs.start(command);
      process = started;
      Programs.await(started, config.traffic().hookMillis());
      return "";
    } catch (IOException error) {
      return Failure.rootCause(error) + " (see " + log + " on " + config.node() + ")";
    }
  }

  /** At once, since the JVM may be about to exit. */
  void kill() {
    Process started = process;
    if (started != null) {
      Programs.kill(started);
    }
  }
}
