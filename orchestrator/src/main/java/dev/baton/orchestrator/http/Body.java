package dev.baton.orchestrator.http;

import dev.baton.agent.Failure;
import dev.baton.policies.value.Spelling;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A request's JSON object. Nothing is guessed: a misspelt {@code dry_run} must not go ahead. */
final class Body {
  private static final int MOST_BYTES = 16 << 10;
  private static final JsonMapper STRICT =
      JsonMapper.builder().enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION).build();

  private final JsonNode object;

  Body(@Nullable String type, InputStream in, List<String> keys) {
    // No form and no other site's script can send this type without the browser asking first.
    if (type == null || !type.matches("(?i)application/json\\s*(;.*)?")) {
      throw new Rejection(415, "send a JSON object, with Content-Type: application/json");
    }
    try {
      byte[] bytes = in.readNBytes(MOST_BYTES + 1);
      if (bytes.length > MOST_BYTES) {
        throw new Rejection(413, "the body is larger than 16 KiB");
      }
      object = STRICT.readTree(bytes);
    } catch (JacksonException malformed) {
      throw Failure.usage(
          "the body is not valid JSON: "
              + String.valueOf(malformed.getOriginalMessage()).replaceFirst("(?s)\\s*[(:].*", ""));
    } catch (IOException cut) {
      throw Failure.usage("the body did not arrive whole");
    }
    if (!object.isObject()) {
      throw Failure.usage("the body must be a JSON object, such as {\"dry_run\": true}");
    }
    for (String key : object.propertyNames()) {
      if (!keys.contains(key)) {
        throw Failure.usage(
            "unknown key '" + key + "'; did you mean " + Spelling.nearest(key, keys) + "?");
      }
    }
  }

  /** The parser throws {@link IllegalArgumentException} to reject a value. */
  <T> @Nullable T text(String key, Function<String, T> parser) {
    JsonNode value = value(key, JsonNode::isString, "a string");
    try {
      return value == null ? null : parser.apply(value.asString());
    } catch (IllegalArgumentException wrong) {
      throw Failure.usage(key + ": " + wrong.getMessage());
    }
  }

  boolean flag(String key) {
    JsonNode value = value(key, JsonNode::isBoolean, "true or false");
    return value != null && value.asBoolean();
  }

  @Nullable Long number(String key) {
    JsonNode value = value(key, node -> node.isInt() || node.isLong(), "a whole number");
    return value == null ? null : value.asLong();
  }

  private @Nullable JsonNode value(String key, Predicate<JsonNode> fits, String wanted) {
    JsonNode value = object.get(key);
    if (value != null && !fits.test(value)) {
      throw Failure.usage(key + " takes " + wanted);
    }
    return value;
  }
}
