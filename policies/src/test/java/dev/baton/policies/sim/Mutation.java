package dev.baton.policies.sim;

import dev.baton.policies.leader.World;
import java.io.IOException;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.tools.ToolProvider;
import org.jspecify.annotations.Nullable;

/** The product with one safety rule taken out, as patches to its source. */
record Mutation(String name, List<Patch> patches) {
  private static final Path SOURCES = Path.of("src/main/java/dev/baton/policies");
  private static final Path TABLE = Path.of("src/test/resources/mutations.txt");

  /** Replaces text that occurs once in a file, however the formatter has wrapped it. */
  record Patch(String file, String from, String to) {
    String applyTo(String source) {
      String pattern =
          from.replace(" ", "")
              .chars()
              .mapToObj(c -> Pattern.quote(Character.toString(c)))
              .collect(Collectors.joining("\\s*"));
      Matcher matcher = Pattern.compile(pattern).matcher(source);
      long matches = matcher.results().count();
      if (matches != 1) {
        throw new AssertionError(file + " has " + matches + " matches of: " + from);
      }
      return matcher.replaceFirst(Matcher.quoteReplacement(to));
    }
  }

  static List<Mutation> table() throws IOException {
    List<Mutation> table = new ArrayList<>();
    List<String> lines = Files.readAllLines(TABLE);
    for (int i = 0; i < lines.size(); i++) {
      String line = lines.get(i);
      if (line.startsWith("without ")) {
        table.add(new Mutation(line, new ArrayList<>()));
      } else if (line.startsWith("  in ")) {
        Patch patch =
            new Patch(
                line.substring(5), lines.get(i + 1).substring(4), lines.get(i + 2).substring(4));
        table.get(table.size() - 1).patches().add(patch);
      }
    }
    return table;
  }

  /** The patched text of each file. */
  Map<String, String> sources() throws IOException {
    Map<String, String> sources = new TreeMap<>();
    for (Patch patch : patches) {
      String source = Files.readString(SOURCES.resolve(patch.file() + ".java"));
      sources.put(patch.file(), patch.applyTo(sources.getOrDefault(patch.file(), source)));
    }
    return sources;
  }

  /** A loader of the simulation and the product, in which the patched classes come first. */
  URLClassLoader compile(Path directory) throws IOException, URISyntaxException {
    String classPath =
        Path.of(home(World.class).toURI())
            + java.io.File.pathSeparator
            + Path.of(home(Nullable.class).toURI());
    List<String> arguments =
        new ArrayList<>(List.of("-proc:none", "-cp", classPath, "-d", directory.toString()));
    for (Map.Entry<String, String> source : sources().entrySet()) {
      Path file = directory.resolve(Path.of(source.getKey() + ".java").getFileName());
      arguments.add(Files.writeString(file, source.getValue()).toString());
    }
    if (ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments.toArray(String[]::new))
        != 0) {
      throw new AssertionError("the product does not compile " + name);
    }
    URL[] urls = {directory.toUri().toURL(), home(World.class), home(Simulation.class)};
    return new URLClassLoader(urls, ClassLoader.getPlatformClassLoader());
  }

  private static URL home(Class<?> type) {
    return type.getProtectionDomain().getCodeSource().getLocation();
  }
}
