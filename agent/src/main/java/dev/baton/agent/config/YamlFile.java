package dev.baton.agent.config;

import dev.baton.agent.Failure;
import dev.baton.policies.value.Spelling;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Compose;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;

/** A YAML file as dotted keys. Every value is text, so a password such as 007 stays as typed. */
final class YamlFile {
  private static final long LARGEST_BYTES = 1 << 20;

  private record Value(String text, int line) {}

  private final Path path;
  private final List<String> known;
  private final Map<String, Value> values = new HashMap<>();

  YamlFile(Path path, List<String> known) {
    this.path = path;
    this.known = known;
    try (InputStream in = Files.newInputStream(path)) {
      if (Files.size(path) > LARGEST_BYTES) {
        throw Failure.usage(path + " is larger than 1 MiB; is it the right file?");
      }
      Node root = new Compose(LoadSettings.builder().build()).composeInputStream(in).orElse(null);
      if (!(root instanceof MappingNode mapping)) {
        throw Failure.usage(path + " holds no 'key: value' lines");
      }
      flatten("", mapping);
    } catch (NoSuchFileException missing) {
      throw Failure.usage(path + " does not exist; name the file with --config or $BATON_CONFIG");
    } catch (MarkedYamlEngineException malformed) {
      // The parser's own message quotes the text, which may be a password.
      throw at(
          line(malformed.getProblemMark()),
          "not valid YAML here or just above; indent with spaces, put a space after each ':', and quote a value that has punctuation");
    } catch (IOException | YamlEngineException unreadable) {
      throw Failure.usage(
          "cannot read " + path + " as UTF-8 text: " + Failure.rootCause(unreadable));
    }
  }

  private void flatten(String prefix, MappingNode mapping) {
    for (NodeTuple entry : mapping.getValue()) {
      int line = line(entry.getKeyNode().getStartMark());
      String key = prefix + (entry.getKeyNode() instanceof ScalarNode name ? name.getValue() : "?");
      boolean section = known.stream().anyMatch(other -> other.startsWith(key + "."));
      Node value = entry.getValueNode();
      if (section && value instanceof MappingNode nested) {
        flatten(key + ".", nested);
      } else if (section) {
        if (!(value instanceof ScalarNode scalar && scalar.getValue().isEmpty())) {
          throw at(line, "'" + key + "' is a section; put its keys on indented lines below it");
        }
      } else if (!known.contains(key)) {
        throw at(line, "unknown key '" + key + "'; did you mean " + nearest(key) + "?");
      } else if (!(value instanceof ScalarNode scalar)) {
        throw at(line, key + " takes a single value; quote it if it has brackets");
      } else if (values.put(key, new Value(scalar.getValue(), line)) != null) {
        throw at(line, key + " is given twice");
      }
    }
  }

  private String nearest(String key) {
    Set<String> words = new LinkedHashSet<>(known);
    known.forEach(other -> words.add(other.replaceFirst("\\..*", "")));
    // A known key that has slipped out of its section is nearer than any misspelling.
    return known.stream()
        .filter(other -> other.endsWith("." + key) || key.endsWith("." + other))
        .findFirst()
        .orElseGet(() -> Spelling.nearest(key, words));
  }

  private static int line(Optional<Mark> mark) {
    return mark.map(Mark::getLine).orElse(0) + 1;
  }

  /** The parser throws {@link IllegalArgumentException} to reject a value. */
  <T> Optional<T> optional(String key, Function<String, T> parser) {
    Value value = values.get(key);
    if (value == null || value.text().isEmpty()) {
      return Optional.empty();
    }
    try {
      return Optional.of(parser.apply(value.text()));
    } catch (IllegalArgumentException wrong) {
      throw at(value.line(), key + ": " + wrong.getMessage());
    }
  }

  <T> T required(String key, Function<String, T> parser) {
    return optional(key, parser).orElseThrow(() -> wrong(key + " is missing"));
  }

  /** Relative to this file, not to wherever the command is run. */
  Path resolve(String other) {
    return path.toAbsolutePath().resolveSibling(other.strip());
  }

  Failure wrong(String what) {
    return Failure.usage(path + ": " + what);
  }

  private Failure at(int line, String what) {
    return Failure.usage(path + ", line " + line + ": " + what);
  }
}
