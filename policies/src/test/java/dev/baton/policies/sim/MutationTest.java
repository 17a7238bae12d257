package dev.baton.policies.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.io.IOException;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/**
 * Shows that the simulation can fail. The search takes minutes, so it runs on request: {@code
 * -Dsim.mutations=without} for all, or any other part of a name.
 */
class MutationTest {
  private static final long MOST_SEEDS = Long.getLong("sim.seeds", 20_000);

  @Test
  void everyPatchStillApplies() throws IOException {
    assertThat(Mutation.table())
        .isNotEmpty()
        .allSatisfy(mutation -> assertThat(mutation.sources()).isNotEmpty());
  }

  @TestFactory
  @EnabledIfSystemProperty(named = "sim.mutations", matches = ".+")
  Stream<DynamicTest> eachMissingRuleIsCaught(@TempDir Path directory) throws IOException {
    return Mutation.table().stream()
        .filter(mutation -> mutation.name().contains(System.getProperty("sim.mutations")))
        .map(mutation -> dynamicTest(mutation.name(), () -> search(mutation, directory)));
  }

  private static void search(Mutation mutation, Path directory) throws Exception {
    try (URLClassLoader loader = mutation.compile(Files.createTempDirectory(directory, "mutant"))) {
      Map.Entry<?, ?> caught =
          (Map.Entry<?, ?>)
              loader
                  .loadClass(Simulation.class.getName())
                  .getMethod("firstUnsafe", long.class)
                  .invoke(null, MOST_SEEDS);
      if (caught == null) {
        Path transcript =
            (Path)
                loader
                    .loadClass(Transcripts.class.getName())
                    .getMethod("firstFailing")
                    .invoke(null);
        System.out.printf("%-78s no seed; transcript %s%n", mutation.name(), transcript);
        assertThat(transcript)
            .as("a seed or a transcript that fails %s", mutation.name())
            .isNotNull();
        Transcripts.play(transcript);
        return;
      }
      System.out.printf("%-78s %s, seed %s%n", mutation.name(), caught.getValue(), caught.getKey());
      assertThat(Simulation.run((Long) caught.getKey(), new Totals(), null))
          .as("the same seed with the rule in place")
          .isNull();
    }
  }
}
