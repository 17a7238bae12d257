package dev.baton.orchestrator.cli;

import dev.baton.agent.Failure;
import dev.baton.agent.binlog.Statement;
import dev.baton.agent.binlog.TableName;
import dev.baton.agent.binlog.Transaction;
import dev.baton.policies.value.GtidSet;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Chooses transactions by time, GTID and table. */
final class TransactionFilter {
  @Option(
      names = "--since",
      paramLabel = "TIME",
      description = "Such as '2027-01-31 09:30', in UTC unless it has an offset.")
  private @Nullable String sinceText;

  @Option(names = "--until", paramLabel = "TIME", description = "Leave out this time and later.")
  private @Nullable String untilText;

  @Option(names = "--gtids", paramLabel = "SET", description = "Only these GTIDs.")
  private @Nullable String gtidsText;

  @Option(
      names = "--table",
      paramLabel = "[SCHEMA.]TABLE",
      description =
          "Only what changes this table, or has a statement that names it. Can be repeated.")
  private List<String> tables = List.of();

  private Instant since = Instant.MIN;
  private Instant until = Instant.MAX;
  private @Nullable GtidSet gtids;
  private List<Pattern> words = List.of();

  void check() {
    since = sinceText == null ? since : time("--since", sinceText);
    until = untilText == null ? until : time("--until", untilText);
    if (until.isBefore(since)) {
      throw Failure.usage("--until is before --since");
    }
    try {
      gtids = gtidsText == null ? null : GtidSet.parse(gtidsText);
    } catch (IllegalArgumentException malformed) {
      throw Failure.usage("--gtids: " + malformed.getMessage());
    }
    words =
        tables.stream()
            .map(table -> Pattern.quote(table.substring(table.indexOf('.') + 1)))
            .map(name -> Pattern.compile("(?<![\\w$])" + name + "(?![\\w$])"))
            .toList();
  }

  private static Instant time(String option, String text) {
    String iso = text.strip().replace(' ', 'T');
    try {
      if (!iso.contains("T")) {
        return LocalDate.parse(iso).atStartOfDay().toInstant(ZoneOffset.UTC);
      }
      return iso.matches(".*T.*[Z+-].*")
          ? OffsetDateTime.parse(iso).toInstant()
          : LocalDateTime.parse(iso).toInstant(ZoneOffset.UTC);
    } catch (DateTimeParseException malformed) {
      throw Failure.usage(option + ": '" + text + "' is no time such as '2027-01-31 09:30:00'");
    }
  }

  boolean passes(Transaction transaction) {
    String gtid = transaction.gtid();
    return !transaction.timestamp().isBefore(since)
        && transaction.timestamp().isBefore(until)
        && (gtids == null || (gtid != null && gtids.contains(GtidSet.parse(gtid))))
        && (tables.isEmpty()
            || transaction.tables().stream().anyMatch(this::names)
            || mentions(transaction));
  }

  boolean names(TableName table) {
    return tables.isEmpty() || tables.contains(table.name()) || tables.contains(table.toString());
  }

  private boolean mentions(Transaction transaction) {
    AtomicBoolean found = new AtomicBoolean();
    if (transaction.hasStatements()) {
      transaction.forEachChange(
          statement -> found.set(found.get() || mentions(statement)), rows -> {});
    }
    return found.get();
  }

  private boolean mentions(Statement statement) {
    return words.stream().anyMatch(word -> word.matcher(statement.sql()).find());
  }
}
