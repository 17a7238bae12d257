package dev.baton.agent.binlog;

import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

/** A range of a file. */
record Extent(Path file, long from, long to) {
  /** Reads on past the end of the range. */
  InputStream open() throws IOException {
    return Channels.newInputStream(FileChannel.open(file).position(from));
  }
}
