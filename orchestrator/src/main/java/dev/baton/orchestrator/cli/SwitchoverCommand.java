package dev.baton.orchestrator.cli;

import dev.baton.orchestrator.Promotions;
import dev.baton.policies.recorded.Request;
import dev.baton.policies.recorded.Setting;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "switchover", description = "Hand writes over from a working primary to a replica.")
final class SwitchoverCommand extends PromotionCommand {
  @Option(
      names = "--max-lag",
      paramLabel = "DURATION",
      description = "Pause writes only once the lag is under this. Default: switchover.max_lag.")
  private @Nullable String maxLag;

  @Option(
      names = "--max-pause",
      paramLabel = "DURATION",
      description = "Go back to the old primary within this. Default: switchover.max_pause.")
  private @Nullable String maxPause;

  @Override
  Promotions.Wish wish() {
    Map<Setting, String> overrides = overrides();
    if (maxLag != null) {
      overrides.put(Setting.MAX_LAG, maxLag);
    }
    if (maxPause != null) {
      overrides.put(Setting.MAX_PAUSE, maxPause);
    }
    return new Promotions.Wish(Request.Kind.SWITCHOVER, to, overrides, false);
  }
}
