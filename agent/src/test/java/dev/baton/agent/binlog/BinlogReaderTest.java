package dev.baton.agent.binlog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.shyiko.mysql.binlog.event.EventType;
import dev.baton.agent.Failure;
import dev.baton.agent.binlog.Transaction.Kind;
import dev.baton.policies.value.BinlogPosition;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** On logs that real servers wrote while they ran binlog/shapes.sql. */
class BinlogReaderTest {
  private static final Path LOG = log("8.4");
  @TempDir Path directory;

  private static Path log(String version) {
    return Path.of("src/test/resources/binlog/mysql-" + version + ".000002");
  }

  private static List<Transaction> all(BinlogReader reader) {
    List<Transaction> all = new ArrayList<>();
    try (reader) {
      reader.forEach(all::add);
    }
    return all;
  }

  private static List<Object> values(RowImage image) {
    return image.cells().stream()
        .map(Cell::value)
        .map(value -> value instanceof byte[] bytes ? new String(bytes, UTF_8) : value)
        .toList();
  }

  @ParameterizedTest
  @ValueSource(strings = {"5.7", "8.4"})
  void groupsEventsIntoTransactions(String version) {
    List<Transaction> all = all(BinlogReader.of(log(version)));
    assertThat(all.stream().map(Transaction::kind))
        .containsExactly(
            Kind.DDL,
            Kind.DDL,
            Kind.DDL,
            Kind.COMMIT,
            Kind.NON_TRANSACTIONAL,
            Kind.XA_PREPARE,
            Kind.XA_COMMIT,
            Kind.COMMIT,
            Kind.COMMIT,
            Kind.EMPTY,
            Kind.COMMIT,
            Kind.COMMIT,
            Kind.COMMIT);
    for (int i = 1; i < all.size(); i++) {
      assertThat(all.get(i).start()).isEqualTo(all.get(i - 1).end());
      assertThat(all.get(i).size())
          .isEqualTo(all.get(i).end().offset() - all.get(i).start().offset());
      assertThat(all.get(i).serverId()).isEqualTo(7);
      assertThat(all.get(i).threadId()).isPositive();
      assertThat(all.get(i).originalCommitMicros() > 0).isEqualTo(!version.equals("5.7"));
    }
    assertThat(all.get(3).tables()).containsExactly(new TableName("shop", "t"));
    assertThat(values(all.get(3).rowEvents().get(0).rows().get(0).after()))
        .containsExactly(1L, "one", "{\"a\": \"long enough\", \"b\": [1, 2]}");
    Statement statement = all.get(8).statements().get(0);
    assertThat(statement.sql()).isEqualTo("INSERT INTO t (v) VALUES (@u + FLOOR(RAND()))");
    assertThat(statement.schema()).isEqualTo("shop");
    assertThat(statement.context())
        .containsExactly(EventType.INTVAR, EventType.RAND, EventType.USER_VAR);
    assertThat(all.get(9).gtid()).isEqualTo("aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa:4663881395");
    RowEvent minimal = all.get(10).rowEvents().get(0);
    assertThat(minimal.isFull()).isFalse();
    assertThat(values(minimal.rows().get(0).before())).containsExactly(2L);
    assertThat(values(minimal.rows().get(0).after())).containsExactly("minimal");
  }

  @Test
  void readsTagsCompressionAndPartialJson() {
    List<Transaction> all = all(BinlogReader.of(LOG));
    assertThat(values(all.get(11).rowEvents().get(0).rows().get(0).after()))
        .endsWith("JSON_REMOVE(JSON_REPLACE(@3, '$.a', \"short\"), '$.b[0]')");
    Transaction last = all.get(12);
    assertThat(last.gtid()).matches("[0-9a-f-]{36}:blue:1");
    assertThat(last.isCompressed()).isTrue();
    assertThat(last.hasStatements()).isFalse();
    assertThat(last.rowEvents().stream().map(RowEvent::kind))
        .containsExactly(RowEvent.Kind.DELETE, RowEvent.Kind.INSERT);
  }

  @Test
  void givesOnlyWholeTransactionsOfALogCutAnywhere() throws IOException {
    List<Transaction> all = all(BinlogReader.of(LOG));
    byte[] bytes = Files.readAllBytes(LOG);
    for (long cut = all.get(0).start().offset(); cut <= all.get(12).end().offset(); cut++) {
      long length = cut;
      BinlogReader reader =
          BinlogReader.of(Files.write(directory.resolve("cut"), Arrays.copyOf(bytes, (int) cut)));
      assertThat(all(reader))
          .hasSize((int) all.stream().filter(t -> t.end().offset() <= length).count());
      assertThat(reader.endedInsideTransaction())
          .isEqualTo(
              all.stream().anyMatch(t -> t.start().offset() < length && length < t.end().offset()));
    }
  }

  @Test
  void placesAnyDamagedByteInItsEvent() throws IOException {
    byte[] bytes = Files.readAllBytes(LOG);
    int start = 4;
    for (byte[] event : events(bytes)) {
      for (int i = start; i < start + event.length && start > 4; i++) {
        byte[] damaged = bytes.clone();
        damaged[i] ^= (byte) 0x80;
        Path file = Files.write(directory.resolve("damaged"), damaged);
        assertThatThrownBy(() -> all(BinlogReader.of(file)), "byte " + i)
            .isInstanceOf(Failure.class)
            .hasMessageStartingWith("damaged cannot be read at offset " + start + ": ");
      }
      start += event.length;
    }
  }

  @Test
  void refusesWhatIsNoBinaryLog() throws IOException {
    Path file = Files.writeString(directory.resolve("notes"), "some text");
    assertThatThrownBy(() -> all(BinlogReader.of(file))).hasMessageContaining("magic number");
  }

  @Test
  void startsAtAnOffsetAndGoesOnToTheNextFile() {
    Transaction last = all(BinlogReader.of(LOG)).get(12);
    List<Transaction> read = all(BinlogReader.of(List.of(LOG, log("5.7")), last.start().offset()));
    assertThat(read).hasSize(14);
    assertThat(read.get(0).start()).isEqualTo(last.start());
    assertThat(read.get(1).start().file()).isEqualTo("mysql-5.7.000002");
  }

  @Test
  void followsAStreamPastFourGibibytesAndSpoolsALargeTransaction() throws IOException {
    Transaction insert = all(BinlogReader.of(LOG)).get(3);
    List<Event> events = new ArrayList<>();
    insert.forEachLogged(events::add);
    for (int i = 0; i < 20_000; i++) {
      events.add(3, events.get(3));
    }
    long start = (1L << 32) - 1000;
    ByteBuffer name = ByteBuffer.allocate(18).order(ByteOrder.LITTLE_ENDIAN);
    name.putLong(start).put("log.000009".getBytes(UTF_8));
    byte[] rotate = events.get(0).with(4, name.array(), false).bytes();
    rotate[Event.FLAGS_AT] = Event.ARTIFICIAL;
    Deque<byte[]> stream = new ArrayDeque<>(List.of(rotate, ending(insert.format(), 0)));
    long end = start;
    for (Event event : events) {
      end += event.size();
      stream.add(ending(event, end));
    }
    try (BinlogReader reader = BinlogReader.of(stream::poll)) {
      Transaction read = reader.next();
      assertThat(read.start()).isEqualTo(new BinlogPosition("log.000009", start));
      assertThat(read.end()).isEqualTo(new BinlogPosition("log.000009", end));
      assertThat(read.rowEvents()).hasSize(20_001);
      assertThat(reader.next()).isNull();
    }
  }

  private static byte[] ending(Event event, long end) {
    byte[] bytes = event.checksummed(false).bytes();
    ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).putInt(Event.END_AT, (int) end);
    return new Event(bytes, false, null).checksummed(true).bytes();
  }

  private static List<byte[]> events(byte[] log) {
    List<byte[]> events = new ArrayList<>();
    for (int at = 4; at < log.length; at += events.get(events.size() - 1).length) {
      events.add(Arrays.copyOfRange(log, at, at + (int) Wire.little(log, at + Event.SIZE_AT, 4)));
    }
    return events;
  }
}
