package dev.baton.agent.store;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.baton.agent.Failure;
import dev.baton.policies.value.GtidSet;
import dev.baton.policies.value.NodeName;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.KeyDeserializer;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.ser.std.ToStringSerializer;

/** The stored form of everything: JSON in an envelope that names its format. */
public final class Json {
  private static final int FORMAT = 1;

  private static final JsonMapper MAPPER =
      JsonMapper.builder()
          .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
          .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
          .addModule(
              new SimpleModule()
                  .addSerializer(NodeName.class, ToStringSerializer.instance)
                  .addSerializer(GtidSet.class, ToStringSerializer.instance)
                  .addDeserializer(NodeName.class, fromText(NodeName::new))
                  .addDeserializer(GtidSet.class, fromText(GtidSet::parse))
                  .addKeyDeserializer(
                      NodeName.class,
                      new KeyDeserializer() {
                        @Override
                        public Object deserializeKey(String key, DeserializationContext context) {
                          return new NodeName(key);
                        }
                      }))
          .build();

  record Envelope<T>(
      @JsonProperty(required = true) int format, @JsonProperty(required = true) @Nullable T data) {}

  private Json() {}

  private static <T> ValueDeserializer<T> fromText(Function<String, T> parse) {
    return new ValueDeserializer<T>() {
      @Override
      public T deserialize(JsonParser parser, DeserializationContext context) {
        return parse.apply(parser.getString());
      }
    };
  }

  static void prepare(Class<?> type) {
    MAPPER.readerFor(envelopeOf(type));
  }

  private static JavaType envelopeOf(Class<?> type) {
    return MAPPER.getTypeFactory().constructParametricType(Envelope.class, type);
  }

  public static byte[] encode(Object value) {
    return MAPPER.writeValueAsBytes(new Envelope<>(FORMAT, value));
  }

  /** {@code where} names the stored thing in an error. */
  public static <T> T decode(byte[] bytes, Class<T> type, String where) {
    try {
      Envelope<T> envelope = open(bytes, type, where);
      if (envelope != null) {
        requireKnown(envelope.format(), where);
      }
      if (envelope == null || envelope.data() == null) {
        throw new IllegalArgumentException("it has no data");
      }
      return envelope.data();
    } catch (JacksonException | IllegalArgumentException damaged) {
      throw Failure.failed(where + " is damaged: " + Failure.rootCause(damaged));
    }
  }

  private static <T> @Nullable Envelope<T> open(byte[] bytes, Class<T> type, String where) {
    try {
      return MAPPER.readValue(bytes, envelopeOf(type));
    } catch (JacksonException | IllegalArgumentException unfit) {
      // The data of a later format need not fit this type.
      requireKnown(MAPPER.readTree(bytes).required("format").asInt(), where);
      throw unfit;
    }
  }

  private static void requireKnown(int format, String where) {
    if (format != FORMAT) {
      throw Failure.failed(
          where
              + " has format "
              + format
              + " and this Baton reads format "
              + FORMAT
              + "; upgrade Baton on this host");
    }
  }

  /** For output, with no envelope. */
  public static String pretty(Object value) {
    return MAPPER.writerWithDefaultPrettyPrinter().writeValueAsString(value);
  }
}
