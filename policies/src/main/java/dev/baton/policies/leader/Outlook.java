package dev.baton.policies.leader;

import dev.baton.policies.recorded.Operation;
import dev.baton.policies.value.GtidSet;
import java.util.List;

/** What a promotion would come to. */
public sealed interface Outlook {

  /** It can go ahead, and the candidate would open with {@code floor}. */
  record Ready(Operation.Plan plan, GtidSet floor) implements Outlook {
    @Override
    public List<String> blockers() {
      return List.of();
    }
  }

  /** It must wait or be refused. */
  record Blocked(List<String> blockers) implements Outlook {}

  List<String> blockers();

  static Outlook blocked(String why) {
    return new Blocked(List.of(why));
  }
}
