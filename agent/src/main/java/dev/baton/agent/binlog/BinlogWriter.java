package dev.baton.agent.binlog;

import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Writes transactions from anywhere as one binary log, in which each event states its new place.
 */
public final class BinlogWriter {
  private final OutputStream out;
  private @Nullable Event format;
  private long size;

  public BinlogWriter(OutputStream out) throws IOException {
    this.out = out;
    out.write(FileFeed.MAGIC);
    size = FileFeed.MAGIC.length;
  }

  public void add(Transaction transaction) throws IOException {
    Event next = Formats.inert(transaction.format());
    if (format == null || !Arrays.equals(format.bodyBytes(), next.bodyBytes())) {
      format = next;
      write(next);
    }
    transaction.forEachLogged(this::write);
  }

  private void write(Event event) throws IOException {
    size += event.size();
    event.writeEndingAt(out, size);
  }

  public long size() {
    return size;
  }
}
