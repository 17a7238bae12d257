package dev.baton.agent.binlog;

import com.github.shyiko.mysql.binlog.event.EventType;
import dev.baton.agent.binlog.Framing.Corrupt;
import dev.baton.policies.value.BinlogPosition;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Events from files in a row. Each file's format description comes first, whatever the offset. */
final class FileFeed implements Feed {
  static final byte[] MAGIC = {(byte) 0xfe, 'b', 'i', 'n'};
  static final byte[] ENCRYPTED = {(byte) 0xfd, 'b', 'i', 'n'};
  private static final int BUFFER = 1 << 17;

  private final Iterator<Path> files;
  private final @Nullable Coordinates source;
  private long skipTo;
  private @Nullable InputStream in;
  private Framing framing = new Framing(false);
  private Path file;
  private String name = "";
  private long start;
  private long offset;
  private boolean torn;

  /** Its headers state their own place, as a relay log's do not. */
  private boolean selfPlaced;

  /** With {@code source}, these are relay logs, and positions are those of their source. */
  FileFeed(List<Path> files, long offset, @Nullable Coordinates source) {
    this.files = files.iterator();
    this.file = files.get(0);
    this.skipTo = offset;
    this.source = source;
  }

  @Override
  public @Nullable Event next() throws IOException {
    while (in != null || files.hasNext()) {
      Event event = in == null ? begin(files.next()) : read(in);
      if (event != null) {
        return event;
      }
      close();
      // A receiver that restarts fetches again what it had half written.
      if (torn && files.hasNext() && source == null) {
        throw new Corrupt("the file ends inside an event, yet it is not the last");
      }
    }
    return null;
  }

  private @Nullable Event begin(Path next) throws IOException {
    file = next;
    name = String.valueOf(next.getFileName());
    offset = 0;
    torn = false;
    selfPlaced = false;
    framing = new Framing(false);
    in = new BufferedInputStream(Files.newInputStream(next), BUFFER);
    byte[] magic = in.readNBytes(MAGIC.length);
    if (!Arrays.equals(magic, MAGIC)) {
      throw new Corrupt(
          Arrays.equals(magic, ENCRYPTED)
              ? "it is encrypted; fetch it with mysqlbinlog --read-from-remote-server --raw"
              : "it does not begin with the magic number of a binary log");
    }
    offset = MAGIC.length;
    Event format = read(in);
    if (format != null && format.type() != EventType.FORMAT_DESCRIPTION) {
      offset = MAGIC.length;
      throw new Corrupt("its first event is no format description");
    }
    if (skipTo > offset) {
      offset = skipTo;
      if (skipTo > Files.size(next)) {
        throw new Corrupt("the file has only " + Files.size(next) + " bytes");
      }
      in.close();
      in = new BufferedInputStream(new Extent(next, offset, offset).open(), BUFFER);
    }
    skipTo = 0;
    return format;
  }

  private @Nullable Event read(InputStream from) throws IOException {
    Event event;
    try {
      event = framing.read(from, file, offset);
    } catch (EOFException cutShort) {
      checkTornHeader();
      torn = true;
      return null;
    }
    if (event != null) {
      start = offset;
      offset += event.size();
      selfPlaced = (int) event.statedEnd() == (int) offset && !event.has(Event.OF_RELAY_LOG);
      if (source != null) {
        source.pass(event);
      }
    }
    return event;
  }

  /** A damaged length must not pass for a torn tail, and hide all that follows it. */
  private void checkTornHeader() throws IOException {
    try (InputStream again = new Extent(file, offset, offset).open()) {
      byte[] header = again.readNBytes(Event.HEADER);
      if (selfPlaced && source == null && header.length == Event.HEADER) {
        Event event = new Event(header, false, null);
        if ((int) event.statedEnd() != (int) (offset + event.size())) {
          throw new Corrupt(
              "an event claims " + event.size() + " bytes, which its stated end contradicts");
        }
      }
    }
  }

  @Override
  public BinlogPosition position() {
    return source == null ? place() : source.position();
  }

  BinlogPosition place() {
    return new BinlogPosition(name, offset);
  }

  @Override
  public Extent extent() {
    return new Extent(file, start, offset);
  }

  @Override
  public boolean isTorn() {
    return torn;
  }

  @Override
  public void close() {
    try {
      if (in != null) {
        in.close();
      }
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    } finally {
      in = null;
    }
  }
}
