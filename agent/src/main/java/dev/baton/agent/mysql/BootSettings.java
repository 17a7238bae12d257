package dev.baton.agent.mysql;

import dev.baton.agent.Failure;
import dev.baton.policies.observed.Variables;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Makes a server boot unable to write or acknowledge. 5.7 can keep that only in an option file. */
final class BootSettings {
  private static final String BEGIN = "# Written by 'baton init', up to the closing line.\n";
  private static final String END = "# End of Baton's settings.\n";
  private static final Pattern BLOCK =
      Pattern.compile(
          "(?s)" + Pattern.quote(BEGIN.strip()) + ".*?" + Pattern.quote(END.strip()) + "\\R?");

  private static final Pattern LINE = Pattern.compile("(?m)^loose-(\\w+) = (\\S+)");

  private BootSettings() {}

  static void apply(Session admin, @Nullable Path optionFile) throws SQLException {
    Dialect dialect = Dialect.of(admin);
    Map<String, String> settings = new LinkedHashMap<>();
    settings.put("read_only", "ON");
    settings.put("super_read_only", "ON");
    settings.put("skip_replica_start", "ON");
    settings.put(dialect.sourceVariable("enabled"), "OFF");
    settings.put(dialect.ackVariable(), "OFF");
    if (!admin.row("SELECT @@gtid_mode AS mode").flag("mode")) {
      // After a crash the receiver's position no longer matches its relay log.
      settings.put("relay_log_recovery", "ON");
    }
    if (!dialect.version().is57()) {
      List<String> parts = new ArrayList<>();
      settings.forEach((name, value) -> parts.add("PERSIST_ONLY " + name + " = " + value));
      admin.execute("SET " + String.join(", ", parts));
      return;
    }
    // In a file, the applier's position would not commit together with the rows.
    settings.put("relay_log_info_repository", "TABLE");
    // A switchover looks at metadata locks, which 5.7 does not record by default.
    settings.put("performance_schema_instrument", "'wait/lock/metadata/sql/mdl=ON'");
    StringBuilder block = new StringBuilder(BEGIN + "[mysqld]\n");
    settings.forEach(
        (name, value) ->
            block.append("loose-" + OldSpelling.statement(name) + " = " + value + "\n"));
    rewrite(Objects.requireNonNull(optionFile), block + END);
    Logins.unlogged(
        admin,
        same ->
            same.execute(
                "UPDATE performance_schema.setup_instruments SET ENABLED = 'YES'"
                    + " WHERE NAME = 'wait/lock/metadata/sql/mdl'"));
  }

  /** What the server will start with, as far as Baton keeps it; null if that is out of reach. */
  static @Nullable Variables read(Session session, @Nullable Path optionFile) throws SQLException {
    if (!Version.of(session.row("SELECT @@version AS version").text("version")).is57()) {
      return Inspections.variables(
          session.rows(
              "SELECT VARIABLE_NAME AS Variable_name, VARIABLE_VALUE AS Value FROM performance_schema.persisted_variables"));
    }
    if (optionFile == null) {
      return null;
    }
    try {
      Matcher block =
          BLOCK.matcher(
              Files.exists(optionFile)
                  ? Files.readString(optionFile, StandardCharsets.ISO_8859_1)
                  : "");
      return new Variables(
          LINE.matcher(block.find() ? block.group() : "")
              .results()
              .collect(
                  Collectors.toMap(
                      line -> line.group(1), line -> line.group(2), (first, last) -> last)));
    } catch (IOException unreadable) {
      return null;
    }
  }

  /** Lets the server boot as its own options say. False if those are in a file on another host. */
  static boolean undo(Session session, @Nullable Path optionFile) throws SQLException {
    Dialect dialect = session.dialect();
    if (dialect.version().is57()) {
      if (optionFile != null && Files.exists(optionFile)) {
        rewrite(optionFile, "");
      }
      return optionFile != null;
    }
    // Some versions keep a setting under both of its names.
    for (String name :
        List.of(
            "super_read_only",
            "read_only",
            "skip_replica_start",
            "skip_slave_start",
            dialect.sourceVariable("enabled"),
            dialect.ackVariable())) {
      session.execute("RESET PERSIST IF EXISTS " + name);
    }
    return true;
  }

  /** Replaces Baton's block, and keeps every other byte of the file. */
  static void rewrite(Path file, String block) {
    try {
      String others =
          Files.exists(file)
              ? BLOCK.matcher(Files.readString(file, StandardCharsets.ISO_8859_1)).replaceAll("")
              : "";
      String joint = others.isEmpty() || others.endsWith("\n") ? "" : "\n";
      Files.writeString(
          file,
          others + joint + block,
          StandardCharsets.ISO_8859_1,
          StandardOpenOption.CREATE,
          StandardOpenOption.TRUNCATE_EXISTING,
          StandardOpenOption.SYNC);
    } catch (IOException error) {
      throw Failure.failed(
          "cannot write mysql.option_file " + file + ": " + Failure.rootCause(error));
    }
  }

  /** Why the option file will not do, or null if it will. */
  static @Nullable String obstacle(@Nullable Path file) {
    if (file == null) {
      return "on MySQL 5.7, set mysql.option_file to a file that mysqld reads when it starts";
    }
    return Files.isWritable(Files.exists(file) ? file : file.toAbsolutePath().resolveSibling("."))
        ? null
        : "mysql.option_file " + file + " must be writable by this user";
  }
}
