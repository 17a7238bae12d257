package dev.baton.it.net;

import dev.baton.orchestrator.sandbox.Processes;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The private namespaces that {@code src/test/isolated/bin/java} puts this JVM in. */
final class Namespaces {
  private Namespaces() {}

  /** Why this JVM has none, if so. */
  static Optional<String> obstacle() {
    if (Boolean.getBoolean("net.isolated")) {
      return Optional.empty();
    }
    String error = System.getProperty("net.obstacle");
    return Optional.of(
        error == null
            ? "this JVM was not started by it/src/test/isolated/bin/java"
            : "this machine cannot make namespaces ("
                + error
                + "); that takes Linux, root, iproute2 and nftables");
  }

  /** Runs a command that changes addresses, rules or mounts: never the machine's own. */
  static void run(Object... words) {
    obstacle()
        .ifPresent(
            why -> {
              throw new IllegalStateException(why);
            });
    List<String> command = Stream.of(words).map(String::valueOf).toList();
    Processes.Result result = Processes.run(new ProcessBuilder(command));
    if (result.status() != 0) {
      throw new IllegalStateException(String.join(" ", command) + ": " + result.err());
    }
  }
}
