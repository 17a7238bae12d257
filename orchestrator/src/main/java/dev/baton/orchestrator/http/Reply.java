package dev.baton.orchestrator.http;

import dev.baton.agent.store.Json;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;

/** An HTTP response. */
record Reply(int status, String type, String body, Map<String, String> headers) {
  static Reply text(int status, String line) {
    return new Reply(status, "text/plain", line + "\n", Map.of());
  }

  static Reply json(int status, Object value) {
    return new Reply(status, "application/json", Json.pretty(value) + "\n", Map.of());
  }

  static Reply error(int status, String message) {
    return json(status, Map.of("error", message));
  }

  Reply with(String header, String value) {
    Map<String, String> more = new HashMap<>(headers);
    more.put(header, value);
    return new Reply(status, type, body, more);
  }

  byte[] bytes() {
    return body.getBytes(StandardCharsets.UTF_8);
  }
}
