package dev.baton.agent.mysql;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A server's version, and the one place that knows what each version lacks. */
record Version(String text, int series, int patch) {
  private static final Pattern FORM = Pattern.compile("(\\d+)\\.(\\d+)\\.(\\d+).*");

  static Version of(String text) {
    Matcher match = FORM.matcher(text);
    if (!match.matches()) {
      return new Version(text, 0, 0);
    }
    int series = 100 * Integer.parseInt(match.group(1)) + Integer.parseInt(match.group(2));
    return new Version(text, series, Integer.parseInt(match.group(3)));
  }

  /** Why Baton cannot manage it, or null if it can. */
  @Nullable String unsupported() {
    if (text.contains("MariaDB")) {
      return "this server is MariaDB (" + text + "); Baton manages MySQL only";
    }
    return series > 800 || (series == 800 && patch >= 26) || (is57() && patch >= 20)
        ? null
        : "this server is MySQL "
            + text
            + "; Baton needs 5.7.20 or later in that series, or 8.0.26 or later";
  }

  boolean is57() {
    return series == 507;
  }

  /** What Baton's account needs beyond the privileges that every version has. */
  List<String> privileges() {
    if (is57()) {
      return List.of("SUPER");
    }
    List<String> privileges =
        new ArrayList<>(
            List.of(
                "SYSTEM_VARIABLES_ADMIN",
                "REPLICATION_SLAVE_ADMIN",
                "CONNECTION_ADMIN",
                "SYSTEM_USER",
                "REPLICATION_APPLIER",
                "BINLOG_ADMIN",
                "XA_RECOVER_ADMIN"));
    // These let an event be enabled without changing its definer.
    privileges.addAll(
        series >= 802
            ? List.of("SET_ANY_DEFINER", "ALLOW_NONEXISTENT_DEFINER")
            : List.of("SET_USER_ID"));
    return privileges;
  }

  /** What lets an account write under plain {@code read_only}. */
  String adminPrivilege() {
    return is57() ? "SUPER" : "CONNECTION_ADMIN";
  }

  String resetBinlogs() {
    return series >= 802 ? "RESET BINARY LOGS AND GTIDS" : "RESET MASTER";
  }

  String binlogStatus() {
    return series >= 802 ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS";
  }
}
