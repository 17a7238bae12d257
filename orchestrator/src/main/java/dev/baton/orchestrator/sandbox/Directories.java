package dev.baton.orchestrator.sandbox;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** Whole directory trees. */
public final class Directories {
  private Directories() {}

  public static void copy(Path from, Path to) {
    for (Path path : tree(from)) {
      Unchecked.run(() -> Files.copy(path, to.resolve(from.relativize(path))));
    }
  }

  public static void delete(Path directory) {
    List<Path> paths = Files.exists(directory) ? tree(directory) : List.of();
    for (Path path : paths.stream().sorted(Comparator.reverseOrder()).toList()) {
      Unchecked.run(() -> Files.deleteIfExists(path));
    }
  }

  private static List<Path> tree(Path root) {
    try (Stream<Path> paths = Files.walk(root)) {
      return paths.toList();
    } catch (IOException failed) {
      throw new UncheckedIOException(failed);
    }
  }
}
