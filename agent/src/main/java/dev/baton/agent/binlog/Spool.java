package dev.baton.agent.binlog;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** A private temporary file for large transactions from a stream, which cannot be read twice. */
final class Spool implements AutoCloseable {
  private @Nullable Path file;
  private OutputStream out = OutputStream.nullOutputStream();
  private long size;

  Extent append(Event event) throws IOException {
    if (file == null) {
      file = Files.createTempFile("baton-", ".events");
      out = Files.newOutputStream(file);
    }
    event.writeTo(out);
    size += event.size();
    return new Extent(file, size - event.size(), size);
  }

  @Override
  public void close() {
    try {
      out.close();
      if (file != null) {
        Files.deleteIfExists(file);
      }
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }
}
