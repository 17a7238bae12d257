package dev.baton.policies.command;

import java.util.List;

/**
 * Commands for one server, run in turn up to the first that fails, and then a snapshot.
 *
 * @param survey the snapshot includes a survey
 */
public record Order(List<Command> commands, boolean survey) {
  public static final Order READ = new Order(List.of(), false);
  public static final Order SURVEY = new Order(List.of(), true);

  public boolean changes() {
    return !commands.isEmpty();
  }

  public boolean dropsRelayLog() {
    for (Command command : commands) {
      if (command instanceof Command.Follow follow && follow.dropRelayLog()) {
        return true;
      }
    }
    return false;
  }
}
