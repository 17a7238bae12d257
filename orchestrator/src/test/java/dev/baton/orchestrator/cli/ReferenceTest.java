package dev.baton.orchestrator.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.agent.config.HostConfig;
import dev.baton.policies.recorded.Setting;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine.Model.OptionSpec;

/** The manual and the sample file name what the code has, and nothing else. */
class ReferenceTest {
  private static final Path ROOT = Path.of("..");

  /** The page explains these once, for all commands. */
  private static final Set<String> COMMON = Set.of("--config", "--json", "--yes", "--dry-run");

  private static List<String> all(String regex, String text) {
    return Pattern.compile(regex).matcher(text).results().map(match -> match.group(1)).toList();
  }

  /** Each name in the first column of the page's tables with this heading, and the next cell. */
  private static Map<String, String> rows(String page, String heading) throws IOException {
    Map<String, String> rows = new TreeMap<>();
    String text = Files.readString(ROOT.resolve(page));
    for (String table : all("(?m)^\\| " + heading + " \\|.*\\n((?:\\|.*\\n)+)", text)) {
      for (String line : table.lines().toList()) {
        String[] cells = line.split("(?<!\\\\)\\|", -1);
        all("`([^`]+)`", cells[1]).forEach(name -> rows.put(name, cells[2].strip()));
      }
    }
    return rows;
  }

  @Test
  void everyCommandIsListedWithItsOptions() throws IOException {
    Map<String, Set<String>> listed = new TreeMap<>();
    for (String usage : rows("docs/commands.md", "Command").keySet()) {
      listed
          .computeIfAbsent(
              all("^([a-z][a-z-]*(?: [a-z][a-z-]*)?)", usage).get(0), name -> new TreeSet<>())
          .addAll(all("(--[a-z-]+)", usage));
    }
    Map<String, Set<String>> real = new TreeMap<>();
    ManPage.leaves(Main.commandLine())
        .forEach(
            command ->
                real.put(
                    command.qualifiedName().substring("baton ".length()),
                    new TreeSet<>(
                        ManPage.arguments(command).stream()
                            .filter(OptionSpec.class::isInstance)
                            .map(option -> ((OptionSpec) option).longestName())
                            .toList())));
    Stream.of(listed, real).forEach(map -> map.values().forEach(set -> set.removeAll(COMMON)));

    assertThat(listed).containsExactlyInAnyOrderEntriesOf(real);
  }

  @Test
  void everyKeyIsListedAndEachPolicyWithItsDefault() throws IOException {
    Map<String, String> listed = rows("docs/configuration.md", "Key");
    List<String> keys = new ArrayList<>(HostConfig.KEYS);
    Arrays.stream(Setting.values()).map(Setting::key).forEach(keys::add);

    assertThat(listed.keySet()).containsExactlyInAnyOrderElementsOf(keys);
    for (Setting setting : Setting.values()) {
      assertThat(listed).containsEntry(setting.key(), "`" + setting.fallback() + "`");
    }
  }

  @Test
  void theSampleFileOpensAndShowsEveryKey(@TempDir Path directory) throws IOException {
    Path sample = Files.copy(ROOT.resolve("packaging/baton.yml"), directory.resolve("baton.yml"));
    Files.writeString(directory.resolve("mysql.password"), "p");
    Files.writeString(directory.resolve("zookeeper.secret"), "s");
    assertThat(HostConfig.read(sample).cluster()).isEqualTo("shop");

    List<String> shown = new ArrayList<>();
    String section = "";
    Matcher line = Pattern.compile("(?m)^( *)#?(\\w+):(.*)").matcher(Files.readString(sample));
    while (line.find()) {
      if (line.group(3).isEmpty()) {
        section = line.group(2) + ".";
      } else {
        shown.add((line.group(1).isEmpty() ? "" : section) + line.group(2));
      }
    }
    // Of a secret, it shows only the form that names a file.
    assertThat(shown)
        .containsExactlyInAnyOrderElementsOf(
            HostConfig.KEYS.stream().filter(k -> !HostConfig.KEYS.contains(k + "_file")).toList());
  }

  @Test
  void everyLinkLeadsSomewhere() throws IOException {
    List<Path> pages = new ArrayList<>(List.of(ROOT.resolve("README.md")));
    try (Stream<Path> docs = Files.list(ROOT.resolve("docs"))) {
      docs.filter(file -> file.toString().endsWith(".md")).forEach(pages::add);
    }
    List<String> broken = new ArrayList<>();
    for (Path page : pages) {
      for (String link : all("]\\(([^):]+)\\)", Files.readString(page))) {
        String[] parts = link.split("#", -1);
        Path target = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]);
        if (!Files.exists(target) || (parts.length > 1 && !anchors(target).contains(parts[1]))) {
          broken.add(page.getFileName() + ": " + link);
        }
      }
    }
    assertThat(broken).isEmpty();
  }

  private static List<String> anchors(Path page) throws IOException {
    return all("(?m)^#+ (.*)", Files.readString(page)).stream()
        .map(title -> title.toLowerCase(Locale.ROOT).replaceAll("[^\\w -]", "").replace(' ', '-'))
        .toList();
  }
}
