package dev.baton.agent.salvage;

import dev.baton.agent.Failure;
import dev.baton.agent.binlog.Visitor;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;

/** Last in, first out, on disk: a log reads only forward, and is undone backward. */
final class Pile implements AutoCloseable {
  private final Path directory;
  private final RandomAccessFile file;

  Pile(Path directory) {
    this.directory = directory;
    try {
      Path path = Files.createTempFile(directory, "undo-", ".tmp");
      file = new RandomAccessFile(path.toFile(), "rw");
      Files.delete(path);
    } catch (IOException error) {
      throw unusable(error);
    }
  }

  void push(byte[] item) {
    try {
      file.write(item);
      file.writeInt(item.length);
    } catch (IOException error) {
      throw unusable(error);
    }
  }

  <E extends Exception> void drain(Visitor<byte[], E> visitor) throws E {
    for (byte[] item = pop(); item.length > 0; item = pop()) {
      visitor.visit(item);
    }
  }

  private byte[] pop() {
    try {
      long end = file.getFilePointer() - Integer.BYTES;
      if (end < 0) {
        return new byte[0];
      }
      file.seek(end);
      byte[] item = new byte[file.readInt()];
      file.seek(end - item.length);
      file.readFully(item);
      file.seek(end - item.length);
      return item;
    } catch (IOException error) {
      throw unusable(error);
    }
  }

  private Failure unusable(IOException error) {
    return Failure.failed("cannot use a file in " + directory + ": " + Failure.rootCause(error));
  }

  @Override
  public void close() {
    try {
      file.close();
    } catch (IOException error) {
      throw unusable(error);
    }
  }
}
