package dev.baton.agent.binlog;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Events as a server sends them: a Rotate names each file, and its format description follows. */
public interface EventSource extends AutoCloseable {
  /** One whole event, with its header and any checksum; null at the end. */
  byte @Nullable [] next() throws IOException;

  @Override
  default void close() {}
}
