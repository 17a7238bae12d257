package dev.baton.agent.mysql;

import dev.baton.agent.Failure;
import dev.baton.agent.binlog.BinlogReader;
import dev.baton.agent.binlog.TableName;
import dev.baton.agent.binlog.Transaction;
import dev.baton.policies.command.Command;
import dev.baton.policies.observed.Finding;
import dev.baton.policies.recorded.Repoint;
import dev.baton.policies.value.BinlogPosition;
import java.sql.SQLException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads the range that a replica would replay, for whatever could go wrong there with no error. */
final class Overlaps {
  private static final int MOST_NAMED = 10;

  /** Overlapping by a whole second also covers what committed beside the last heartbeat. */
  private static final long MARGIN_SECONDS = 1;

  /** ON DELETE or ON UPDATE, with CASCADE or SET NULL. */
  private static final int CASCADES = 15;

  private Overlaps() {}

  static Finding inspect(Session replica, Command.Inspect order) throws SQLException {
    try (Session source = Session.open(replica.endpoint().at(order.source())).within(3_000)) {
      BinlogPosition end = order.end() != null ? order.end() : Progress.logEnd(source);
      BinlogPosition start = order.repoint().start();
      String log = "the log of " + order.source().name();
      try {
        long second = order.beatAt() / 1_000_000 - MARGIN_SECONDS;
        start =
            start != null
                ? start
                : new Seeker(source, order.trail(), second * 1_000_000).lastBefore(second);
        if (start == null) {
          return refusal(
              order,
              end,
              log
                  + " does not reach back to the replica's last heartbeat; give --file and --position");
        }
        return end.reaches(start)
            ? read(replica, order, start, end)
            : refusal(order, end, start + " lies beyond the end of " + log + ", " + end);
      } catch (Failure unreadable) {
        return refusal(
            order,
            end,
            log + " cannot be read from " + start + " (" + unreadable.getMessage() + ")");
      }
    }
  }

  private static Finding read(
      Session replica, Command.Inspect order, BinlogPosition start, BinlogPosition end)
      throws SQLException {
    Set<String> hazards = new LinkedHashSet<>();
    Set<TableName> tables = new LinkedHashSet<>();
    try (BinlogReader reader = Dump.of(replica.endpoint().at(order.source()), start)) {
      Transaction next = reader.next();
      if (reader.beganInsideTransaction()) {
        return refusal(order, end, start + " lies inside a transaction");
      }
      for (;
          order.repoint().skip() != Repoint.Skip.NONE && next != null && end.reaches(next.end());
          next = reader.next()) {
        tables.addAll(next.tables());
        if (next.hasStatements() && !Heartbeats.isHeartbeat(next) && hazards.size() < MOST_NAMED) {
          hazards.add(
              (next.kind() == Transaction.Kind.DDL ? "DDL at " : "a statement at ") + next.start());
        }
      }
    }
    for (TableName table : tables) {
      Optional.ofNullable(hazard(replica, table)).ifPresent(hazards::add);
    }
    return new Finding.Overlap(
        order.id(), start, end, hazards.stream().limit(2 * MOST_NAMED).toList());
  }

  private static Finding refusal(Command.Inspect order, BinlogPosition end, String why) {
    return new Finding.Overlap(order.id(), null, end, List.of(why));
  }

  private static @Nullable String hazard(Session session, TableName table) throws SQLException {
    List<List<Row>> keys =
        session.batch(
            """
            SELECT INDEX_NAME AS name FROM information_schema.STATISTICS
             WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? AND NON_UNIQUE = 0;
            SELECT 1 FROM information_schema.%s WHERE TYPE & ? AND ? IN (FOR_NAME, REF_NAME)
            """
                .formatted(
                    session.dialect().version().is57() ? "INNODB_SYS_FOREIGN" : "INNODB_FOREIGN"),
            table.schema(),
            table.name(),
            CASCADES,
            table.schema() + "/" + table.name());
    List<String> unique = keys.get(0).stream().map(row -> row.text("name")).distinct().toList();
    if (!unique.contains("PRIMARY")) {
      return "rows of " + table + ", which has no primary key";
    }
    if (unique.size() > 1) {
      return "rows of " + table + ", which has a second unique key";
    }
    return keys.get(1).isEmpty()
        ? null
        : "rows of " + table + ", which has a cascading foreign key";
  }
}
