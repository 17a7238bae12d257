package dev.baton.agent.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.policies.recorded.Pause;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.json.JsonMapper;

/** What users have stored must open whole. A renamed component would be dropped in silence. */
class StoredFormatTest {
  @ParameterizedTest
  @CsvSource({
    "record, dev.baton.policies.recorded.ClusterRecord",
    "history, dev.baton.policies.recorded.HistoryEntry",
    "member, dev.baton.policies.recorded.Member",
    "pause, dev.baton.policies.recorded.Pause",
    "rotation, dev.baton.agent.store.Keyring$Proof",
    "receipt, dev.baton.agent.salvage.Receipt",
    "bookmark, dev.baton.agent.store.RoutineStore$Bookmark",
    "rolling, dev.baton.agent.store.RoutineStore$Turn",
    "settings, dev.baton.agent.store.Znode$Overrides",
    "state, dev.baton.agent.StateDirectory$Memory"
  })
  void formatOneOpensWhole(String name, Class<?> type) throws IOException {
    byte[] stored = Files.readAllBytes(Path.of("src/test/resources/format-1", name + ".json"));
    byte[] again = Json.encode(Json.decode(stored, type, name));
    assertThat(JsonMapper.shared().readTree(again)).isEqualTo(JsonMapper.shared().readTree(stored));
  }

  @Test
  void aLaterFormatOrDamageIsNamed() {
    assertThatThrownBy(() -> decode("{\"format\": 2, \"data\": {}}"))
        .hasMessage(
            "the pause has format 2 and this Baton reads format 1; upgrade Baton on this host");
    assertThatThrownBy(() -> decode("{\"data\": [], \"format\": 3}"))
        .hasMessageStartingWith("the pause has format 3");
    assertThatThrownBy(() -> decode("{\"format\": 1, \"data\": null}"))
        .hasMessage("the pause is damaged: it has no data");
    assertThatThrownBy(() -> decode("{\"format\": 4, \"data\": null}"))
        .hasMessageStartingWith("the pause has format 4");
    assertThatThrownBy(() -> decode("{\"data\": {}}"))
        .hasMessageStartingWith("the pause is damaged");
    assertThatThrownBy(() -> decode("null")).hasMessageStartingWith("the pause is damaged");
    assertThatThrownBy(() -> decode("{\"format\": 1, \"da"))
        .hasMessageStartingWith("the pause is damaged");
  }

  private static Pause decode(String text) {
    return Json.decode(text.getBytes(StandardCharsets.UTF_8), Pause.class, "the pause");
  }
}
