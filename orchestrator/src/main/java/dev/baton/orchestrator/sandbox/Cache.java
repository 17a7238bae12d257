package dev.baton.orchestrator.sandbox;

import dev.baton.agent.Failure;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Directories that are made once and kept between runs. */
record Cache(Path root) {
  static Cache ofUser() {
    Map<String, String> environment = System.getenv();
    String base = environment.getOrDefault("XDG_CACHE_HOME", "");
    String home = environment.getOrDefault("HOME", System.getProperty("user.home"));
    return new Cache(
        (base.startsWith("/") ? Path.of(base) : Path.of(home, ".cache")).resolve("baton"));
  }

  /**
   * A conda environment cannot be moved, so an entry is made in place and counts only once its
   * marker exists. What an interrupted run left is thrown away.
   */
  Path entry(String name, Consumer<Path> maker) {
    Path entry = root.resolve(name);
    Path marker = entry.resolve(".complete");
    synchronized (Cache.class) {
      try (FileChannel lock =
          FileChannel.open(
              Files.createDirectories(root).resolve(".lock"),
              StandardOpenOption.CREATE,
              StandardOpenOption.WRITE)) {
        lock.lock();
        if (!Files.exists(marker)) {
          Directories.delete(entry);
          maker.accept(entry);
          Files.createFile(marker);
        }
        return entry;
      } catch (IOException failed) {
        throw Failure.failed(
            "cannot write to " + root + " (" + failed + "); set XDG_CACHE_HOME to another place");
      }
    }
  }

  /** Runs one step of making an entry. Its output is kept only if it fails. */
  void run(String what, List<String> command) {
    Path log = root.resolve("failure.log");
    Unchecked.run(() -> Files.deleteIfExists(log));
    if (Processes.start(new ProcessBuilder(command), log).onExit().join().exitValue() != 0) {
      throw Failure.failed("could not " + what + "; see " + log);
    }
    Unchecked.run(() -> Files.delete(log));
  }
}
