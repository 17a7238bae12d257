package dev.baton.policies.routine;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The one kind of change that can be rolled: servers with and without a plain index accept the same
 * rows and log the same events.
 *
 * @param parts empty when the index is dropped
 */
public record IndexChange(
    String schema,
    String table,
    String index,
    List<Part> parts,
    String comment,
    boolean invisible) {
  private static final Set<String> SYSTEM_SCHEMAS =
      Set.of("mysql", "sys", "performance_schema", "information_schema", "baton");

  /** {@code prefix} is 0 for the whole column. */
  public record Part(String column, long prefix, boolean descending) {}

  /** {@code length} is 0 unless it holds strings. */
  public record Column(long length, boolean virtual) {}

  /** An index as a server has it. */
  public record Index(boolean unique, boolean btree, List<Part> parts) {}

  /**
   * The table on one server.
   *
   * @param engine empty if there is no such table
   * @param columns by their names in lower case
   * @param index the one of this name, if any
   * @param descends the server heeds {@code DESC}
   */
  public record Table(
      String engine,
      boolean hasPrimaryKey,
      Map<String, Column> columns,
      @Nullable Index index,
      boolean logsRows,
      boolean descends) {}

  public boolean adds() {
    return !parts.isEmpty();
  }

  public boolean isDoneOn(Table found) {
    return adds() == (found.index() != null);
  }

  /** Names the index, whether it is added or dropped. */
  public String subject() {
    return index + " on " + schema + "." + table;
  }

  /** Why it cannot be rolled over this table, or null if it can. */
  public @Nullable String objection(Table found) {
    String name = schema + "." + table;
    if (SYSTEM_SCHEMAS.contains(schema.toLowerCase(Locale.ROOT))) {
      return name + " is a system table";
    }
    if (!found.engine().equalsIgnoreCase("InnoDB")) {
      return found.engine().isEmpty()
          ? "there is no table " + name
          : name + " is not InnoDB, so the change would stop its replication";
    }
    if (!found.logsRows()) {
      return "binlog_format is not ROW, so a statement could act differently with and without the index";
    }
    Index existing = found.index();
    if (existing != null && (existing.unique() || !existing.btree())) {
      return subject() + " is not a plain, non-unique index";
    }
    if (!adds()) {
      return existing == null || found.hasPrimaryKey()
          ? null
          : name + " has no primary key, so replication may need this index to find rows";
    }
    for (Part part : parts) {
      Column column = found.columns().get(part.column().toLowerCase(Locale.ROOT));
      if (column == null) {
        return name + " has no column " + part.column();
      }
      if (column.virtual()) {
        return part.column()
            + " is virtual, so only servers with the index would compute it on a write";
      }
    }
    return existing == null || stored(existing.parts(), found).equals(stored(parts, found))
        ? null
        : subject() + " exists with other columns; choose another name";
  }

  /** The parts as the server would keep them. */
  private static List<Part> stored(List<Part> parts, Table found) {
    return parts.stream()
        .map(
            part -> {
              String name = part.column().toLowerCase(Locale.ROOT);
              Column column = found.columns().get(name);
              boolean whole = column != null && column.length() == part.prefix();
              return new Part(
                  name, whole ? 0 : part.prefix(), part.descending() && found.descends());
            })
        .toList();
  }
}
