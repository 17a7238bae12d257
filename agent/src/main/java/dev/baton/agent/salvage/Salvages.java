package dev.baton.agent.salvage;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;

import dev.baton.agent.Failure;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.store.Json;
import dev.baton.policies.value.NodeName;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The salvage on one host: for each, a binary log, and a receipt that is written after it. */
public final class Salvages {
  private static final String RECEIPT = ".json";

  private final Path directory;
  private final NodeName node;
  private final Consumer<Receipt> publish;

  /** {@code publish} gets each receipt once it is on disk. */
  public Salvages(HostConfig config, Consumer<Receipt> publish) {
    this(config.stateDir(), config.node(), publish);
  }

  public Salvages(Path stateDir, NodeName node, Consumer<Receipt> publish) {
    this.directory = stateDir.resolve("salvage");
    this.node = node;
    this.publish = publish;
  }

  NodeName node() {
    return node;
  }

  public Path log(String id) {
    return file(id, ".binlog");
  }

  Path file(String id, String suffix) {
    return directory.resolve(id + suffix);
  }

  public @Nullable Receipt receipt(String id) {
    Path file = file(id, RECEIPT);
    try {
      return Json.decode(Files.readAllBytes(file), Receipt.class, file.toString());
    } catch (NoSuchFileException none) {
      return null;
    } catch (IOException error) {
      throw unusable(error);
    }
  }

  public boolean isReadable() {
    return Files.isReadable(directory);
  }

  public List<Receipt> receipts() {
    try (Stream<Path> files = Files.list(directory)) {
      return files
          .map(file -> String.valueOf(file.getFileName()))
          .filter(name -> name.endsWith(RECEIPT))
          .map(name -> receipt(name.substring(0, name.length() - RECEIPT.length())))
          .filter(Objects::nonNull)
          .toList();
    } catch (NoSuchFileException none) {
      return List.of();
    } catch (IOException error) {
      throw unusable(error);
    }
  }

  /** Begins a new salvage. One that has its receipt is never written again. */
  public SalvageWriter begin(String id) {
    try {
      if (receipt(id) != null) {
        throw new FileSystemException(log(id).toString(), null, "is saved already");
      }
      // These are users' rows.
      Files.createDirectories(
          directory,
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwxr-x---")));
      return new SalvageWriter(this, id);
    } catch (IOException error) {
      throw unusable(error);
    }
  }

  /** Returns once the receipt, and the name of its log, would outlast a power cut. */
  Receipt keep(Receipt receipt) {
    Path draft = file(receipt.id(), ".new");
    try {
      Files.write(draft, Json.encode(receipt), CREATE, TRUNCATE_EXISTING, SYNC);
      Files.move(draft, file(receipt.id(), RECEIPT), StandardCopyOption.ATOMIC_MOVE);
      for (Path parent : List.of(directory, directory.resolve(".."))) {
        try (FileChannel channel = FileChannel.open(parent)) {
          channel.force(true);
        }
      }
    } catch (IOException error) {
      throw unusable(error);
    }
    publish.accept(receipt);
    return receipt;
  }

  Failure unusable(IOException error) {
    return Failure.failed(
        "cannot use "
            + directory
            + " ("
            + Failure.rootCause(error)
            + "); it needs room, and belongs to the daemon's user");
  }
}
