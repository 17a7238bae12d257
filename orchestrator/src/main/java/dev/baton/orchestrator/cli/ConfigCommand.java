package dev.baton.orchestrator.cli;

import dev.baton.agent.Failure;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.store.ClusterStore;
import dev.baton.agent.store.View;
import dev.baton.orchestrator.Overview;
import dev.baton.policies.recorded.Setting;
import dev.baton.policies.recorded.Settings;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "config",
    description = "Read or change the cluster's policy, which is kept in ZooKeeper.",
    subcommands = {ConfigCommand.Get.class, ConfigCommand.Put.class})
final class ConfigCommand {
  private ConfigCommand() {}

  static Settings with(Settings settings, Setting setting, String text) {
    return orUsage(() -> settings.with(setting, text));
  }

  private static <T> T orUsage(Supplier<T> parse) {
    try {
      return parse.get();
    } catch (IllegalArgumentException wrong) {
      throw Failure.usage(String.valueOf(wrong.getMessage()));
    }
  }

  @Command(name = "get", description = "Show one key, or all.")
  static final class Get extends ClusterCommand {
    @Parameters(arity = "0..1", paramLabel = "KEY")
    private @Nullable String key;

    @Override
    int run(HostConfig config, ClusterStore store) {
      String wanted = key;
      List<Setting> chosen =
          wanted == null
              ? List.of(Setting.values())
              : List.of(orUsage(() -> Setting.named(wanted)));
      View view = store.read();
      Overview.requireRecord(config, view);
      Map<String, String> values = new LinkedHashMap<>();
      chosen.forEach(setting -> values.put(setting.key(), view.settings().text(setting)));
      if (json) {
        Text.json(values);
      } else if (wanted != null) {
        values.values().forEach(Text::println);
      } else {
        Text.table(
            values.entrySet().stream()
                .map(entry -> List.of(entry.getKey(), entry.getValue()))
                .toList());
      }
      return 0;
    }
  }

  @Command(name = "set", description = "Change one key for the whole cluster.")
  static final class Put extends ChangeCommand {
    @Parameters(index = "0", paramLabel = "KEY")
    private String key = "";

    @Parameters(index = "1", paramLabel = "VALUE")
    private String value = "";

    @Override
    int run(HostConfig config, ClusterStore store) {
      Setting setting = orUsage(() -> Setting.named(key));
      Settings wanted = with(Settings.DEFAULTS, setting, value);
      View view = store.read();
      Overview.requireRecord(config, view);
      int replicas = view.members().size() - 1;
      if (setting == Setting.WAIT_COUNT && wanted.waitCount() > Math.max(1, replicas)) {
        throw Failure.refused(
            "a wait count of "
                + wanted.waitCount()
                + " needs as many replicas, and there are "
                + replicas);
      }
      String text = wanted.text(setting);
      if (!agreed(
          List.of("change " + key + " from " + view.settings().text(setting) + " to " + text))) {
        return 0;
      }
      store.set(setting, text);
      return done(key + " is " + text);
    }
  }
}
