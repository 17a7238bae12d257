package dev.baton.agent;

import dev.baton.agent.config.HostConfig;
import dev.baton.agent.store.Json;
import dev.baton.policies.recorded.RecordMark;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import org.jspecify.annotations.Nullable;

/** What a host remembers by itself: how far the record had come, to recognise a restored one. */
public final class StateDirectory {
  private final Path directory;
  private final String cluster;
  private @Nullable FileChannel lock;

  record Memory(String cluster, RecordMark seen) {}

  public StateDirectory(HostConfig config) {
    this.directory = config.stateDir();
    this.cluster = config.cluster();
  }

  /** Fails unless the directory can be written. */
  public void create() {
    try {
      Files.createDirectories(directory);
      if (!Files.isWritable(directory)) {
        throw new AccessDeniedException(directory.toString());
      }
    } catch (IOException error) {
      throw unusable(error);
    }
  }

  /** Held until the process ends. */
  public void lock() {
    create();
    try {
      lock =
          FileChannel.open(
              directory.resolve("daemon.lock"),
              StandardOpenOption.CREATE,
              StandardOpenOption.WRITE);
      if (lock.tryLock() == null) {
        throw Failure.refused("another daemon is using " + directory + "; stop it first");
      }
    } catch (IOException error) {
      throw unusable(error);
    }
  }

  public RecordMark seen() {
    Path file = directory.resolve("state.json");
    try {
      Memory memory = Json.decode(Files.readAllBytes(file), Memory.class, file.toString());
      if (!memory.cluster().equals(cluster)) {
        throw Failure.usage(
            directory
                + " belongs to the cluster '"
                + memory.cluster()
                + "'; check cluster and state_dir");
      }
      return memory.seen();
    } catch (NoSuchFileException first) {
      return RecordMark.NONE;
    } catch (IOException error) {
      throw unusable(error);
    }
  }

  public void remember(RecordMark seen) {
    Path draft = directory.resolve("state.json.new");
    try {
      Files.write(
          draft,
          Json.encode(new Memory(cluster, seen)),
          StandardOpenOption.CREATE,
          StandardOpenOption.TRUNCATE_EXISTING,
          StandardOpenOption.SYNC);
      Files.move(draft, directory.resolve("state.json"), StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException error) {
      throw unusable(error);
    }
  }

  private Failure unusable(IOException error) {
    return Failure.usage(
        "cannot use state_dir "
            + directory
            + " ("
            + Failure.rootCause(error)
            + "); it must be writable by this user");
  }
}
