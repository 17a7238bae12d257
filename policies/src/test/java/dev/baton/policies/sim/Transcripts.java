package dev.baton.policies.sim;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Plays the files in {@code transcripts/}, each many times over with different timing. */
public final class Transcripts {
  private static final int RUNS = 25;

  private Transcripts() {}

  static List<Path> files() throws IOException {
    try (Stream<Path> files = Files.list(Path.of("src/test/resources/transcripts"))) {
      return files.sorted().toList();
    }
  }

  static void play(Path file) throws IOException {
    for (int run = 1; run <= RUNS; run++) {
      new Transcript(run).play(file.getFileName().toString(), Files.readAllLines(file));
    }
  }

  /** Null if all pass. */
  public static Path firstFailing() throws IOException {
    for (Path file : files()) {
      try {
        play(file);
      } catch (AssertionError failure) {
        return file;
      }
    }
    return null;
  }
}
