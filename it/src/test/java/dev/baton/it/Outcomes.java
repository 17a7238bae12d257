package dev.baton.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Processes;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Assertions on how a command ended. */
final class Outcomes {
  static final int FAILED = 1;
  static final int WRONG_USAGE = 2;
  static final int REFUSED = 3;

  private Outcomes() {}

  static void assertEnded(Processes.Result result, int status, String... mentions) {
    assertThat(result.status()).as("the exit status of %s", result).isEqualTo(status);
    String said = result.out() + result.err();
    assertThat(said).doesNotContain("\tat ");
    Stream.of(mentions).forEach(mention -> assertThat(said).contains(mention));
  }

  /** Bad input: one line on standard error, and nothing else. */
  static void assertOneLine(Processes.Result result, int status, String... mentions) {
    assertEnded(result, status, mentions);
    assertThat(result.err().lines()).as("standard error").hasSize(1);
    assertThat(result.err()).doesNotContain("Exception");
  }

  static void assertOperation(JsonNode operation, String kind, String outcome, Host from, Host to) {
    assertThat(Stream.of("kind", "outcome", "from", "to").map(key -> text(operation, key)))
        .as("%s", operation)
        .containsExactly(kind, outcome, from.name(), to.name());
  }

  static String text(JsonNode object, String key) {
    return object.path(key).asString("");
  }
}
