package dev.baton.agent.binlog;

import com.github.shyiko.mysql.binlog.event.TableMapEventData;
import com.github.shyiko.mysql.binlog.event.TableMapEventMetadata;
import com.github.shyiko.mysql.binlog.event.deserialization.ColumnType;
import com.github.shyiko.mysql.binlog.event.deserialization.TableMapEventDataDeserializer;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import dev.baton.agent.Failure;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A table as the log describes it. Its columns are decoded when first asked for. */
public final class TableMap {
  private final Event event;
  private final TableName name;
  private @Nullable List<Column> columns;

  TableMap(Event event) {
    this.event = event;
    this.name = TableName.of(event);
  }

  public TableName name() {
    return name;
  }

  public Event event() {
    return event;
  }

  public List<Column> columns() {
    if (columns == null) {
      try {
        columns =
            describe(
                new TableMapEventDataDeserializer()
                    .deserialize(new ByteArrayInputStream(event.bodyBytes())));
      } catch (IOException | RuntimeException error) {
        throw Failure.failed(
            "the table map of " + name + " cannot be decoded: " + Failure.rootCause(error));
      }
    }
    return columns;
  }

  private static List<Column> describe(TableMapEventData map) {
    TableMapEventMetadata extra = map.getEventMetadata();
    BitSet unsigned = extra == null ? null : extra.getSignedness();
    List<String> names = extra == null ? null : extra.getColumnNames();
    List<Column> columns = new ArrayList<>();
    for (int i = 0; i < map.getColumnTypes().length; i++) {
      ColumnType type = ColumnType.byCode(map.getColumnTypes()[i] & 0xff);
      int meta = map.getColumnMetadata()[i];
      // CHAR, ENUM and SET share a code. The real one, and two bits of a length, are in here.
      if (type == ColumnType.STRING) {
        type = ColumnType.byCode(meta >> 8 | 0x30);
        meta = (meta & 0xff) | ((meta >> 8 & 0x30) ^ 0x30) << 4;
      }
      columns.add(
          new Column(
              i,
              names == null ? null : names.get(i),
              type,
              meta,
              unsigned == null ? null : unsigned.get(i)));
    }
    return List.copyOf(columns);
  }
}
