package dev.baton.agent.binlog;

import com.github.shyiko.mysql.binlog.event.EventType;
import dev.baton.agent.Failure;
import dev.baton.policies.value.BinlogPosition;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One complete group of events. A large one from an {@link EventSource} can be visited only until
 * its reader is closed.
 */
public final class Transaction {
  /** How the group ends. */
  public enum Kind {
    /** Committed by a transactional engine. */
    COMMIT,
    /** Ended by a logged COMMIT or ROLLBACK: it changed a table that cannot roll back. */
    NON_TRANSACTIONAL,
    EMPTY,
    /** Any statement that stands alone. */
    DDL,
    XA_PREPARE,
    XA_COMMIT,
    XA_ROLLBACK,
    /** The server says that changes are missing from its log. */
    INCIDENT
  }

  private final BinlogPosition start;
  private final Event format;
  private final Event opener;
  private final Identity identity;
  private final Shelf shelf = new Shelf();
  private final Set<TableName> tables = new LinkedHashSet<>();
  private BinlogPosition end;
  private @Nullable Kind kind;
  private long timestamp;
  private long threadId = -1;
  private boolean begun;
  private boolean hasRows;
  private boolean hasStatements;
  private boolean compressed;

  Transaction(BinlogPosition start, Event format, Event opener) {
    this.start = start;
    this.end = start;
    this.format = format;
    this.opener = opener;
    this.identity = Identity.of(opener);
    this.timestamp = opener.timestamp();
  }

  Shelf shelf() {
    return shelf;
  }

  /** Takes the next event, and says whether that completes the transaction. */
  boolean take(Event event) {
    compressed |= event.type() == EventType.TRANSACTION_PAYLOAD;
    Payload.unpack(event, this::note);
    return kind != null;
  }

  void endAt(BinlogPosition position) {
    end = position;
  }

  private void note(Event event) {
    switch (event.type()) {
      case TABLE_MAP -> tables.add(TableName.of(event));
      case QUERY, EXECUTE_LOAD_QUERY -> noteQuery(event);
      case XID -> kind = Kind.COMMIT;
      case XA_PREPARE -> kind = event.body().get() == 0 ? Kind.XA_PREPARE : Kind.COMMIT;
      case INCIDENT -> kind = Kind.INCIDENT;
      default -> hasRows |= event.isRows();
    }
  }

  private void noteQuery(Event event) {
    if (threadId < 0) {
      threadId = Wire.little(event.opening(), 4);
      timestamp = event.timestamp();
    }
    String sql = Statement.beginning(event);
    if (sql.equals("BEGIN") || sql.startsWith("XA START ")) {
      begun = true;
    } else if (!begun) {
      hasStatements = true;
      kind =
          sql.startsWith("XA COMMIT ")
              ? Kind.XA_COMMIT
              : sql.startsWith("XA ROLLBACK ") ? Kind.XA_ROLLBACK : Kind.DDL;
    } else if (sql.equals("COMMIT") || sql.equals("ROLLBACK")) {
      kind = hasRows || hasStatements ? Kind.NON_TRANSACTIONAL : Kind.EMPTY;
    } else {
      hasStatements |= !Statement.isControl(sql);
    }
  }

  public BinlogPosition start() {
    return start;
  }

  public BinlogPosition end() {
    return end;
  }

  public Kind kind() {
    return Objects.requireNonNull(kind);
  }

  /** As {@code gtid_next} takes it; null if it is anonymous. */
  public @Nullable String gtid() {
    return identity.gtid();
  }

  /** Of the server that originated it. */
  public long serverId() {
    return opener.serverId();
  }

  /** To the second, from its first statement, which is BEGIN if it has one. */
  public Instant timestamp() {
    return Instant.ofEpochSecond(timestamp);
  }

  /** In microseconds since 1970; 0 if unknown, as on 5.7. */
  public long originalCommitMicros() {
    return identity.originalCommitMicros();
  }

  /** Likewise, but on the server whose log this is. */
  public long immediateCommitMicros() {
    return identity.immediateCommitMicros();
  }

  /** Of the session that originated it. */
  public long threadId() {
    return Math.max(threadId, 0);
  }

  /** In bytes, as logged. */
  public long size() {
    return shelf.size();
  }

  /** The tables that its row events map, in order. Statements' tables are not known. */
  public Set<TableName> tables() {
    return Collections.unmodifiableSet(tables);
  }

  public boolean hasRows() {
    return hasRows;
  }

  public boolean hasStatements() {
    return hasStatements;
  }

  public boolean isCompressed() {
    return compressed;
  }

  /** The format description under which it was written. */
  public Event format() {
    return format;
  }

  /** Its events as they were logged, from the GTID event on. */
  public <E extends Exception> void forEachLogged(Visitor<Event, E> visitor) throws E {
    shelf.forEach(visitor);
  }

  /** Its events with any compression undone. Those from a payload have no checksum. */
  public <E extends Exception> void forEachEvent(Visitor<Event, E> visitor) throws E {
    shelf.<E>forEach(event -> Payload.unpack(event, visitor));
  }

  /** Its statements and its row events, in order. BEGIN, COMMIT and savepoints are left out. */
  public <E extends Exception> void forEachChange(
      Visitor<Statement, E> statements, Visitor<RowEvent, E> rows) throws E {
    Map<Long, TableMap> maps = new HashMap<>();
    Set<EventType> context = EnumSet.noneOf(EventType.class);
    this.<E>forEachEvent(
        event -> {
          EventType type = event.type();
          if (type == EventType.INTVAR || type == EventType.RAND || type == EventType.USER_VAR) {
            context.add(type);
          } else if (Statement.isIn(event)) {
            if (!Statement.isControl(Statement.beginning(event))) {
              statements.visit(Statement.of(event, EnumSet.copyOf(context)));
            }
            context.clear();
          } else if (type == EventType.TABLE_MAP) {
            maps.put(tableId(event), new TableMap(event));
          } else if (event.isRows()) {
            TableMap table = maps.get(tableId(event));
            if (table == null) {
              throw Failure.failed("the transaction at " + start + " has rows with no table map");
            }
            rows.visit(new RowEvent(table, event));
          }
        });
  }

  private static long tableId(Event event) {
    ByteBuffer body = event.opening();
    return Wire.little(body, TableName.ID_LENGTH);
  }

  public <E extends Exception> void forEachRowEvent(Visitor<RowEvent, E> visitor) throws E {
    forEachChange(statement -> {}, visitor);
  }

  /** All in memory at once; for a transaction of unknown size, visit them. */
  public List<RowEvent> rowEvents() {
    List<RowEvent> all = new ArrayList<>();
    forEachRowEvent(all::add);
    return all;
  }

  /** All in memory at once, likewise. */
  public List<Statement> statements() {
    List<Statement> all = new ArrayList<>();
    if (hasStatements) {
      forEachChange(all::add, rows -> {});
    }
    return all;
  }

  /** Its GTID, or else its position. */
  @Override
  public String toString() {
    return Objects.requireNonNullElse(gtid(), start.toString());
  }
}
