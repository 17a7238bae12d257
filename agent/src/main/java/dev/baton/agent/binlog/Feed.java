package dev.baton.agent.binlog;

import dev.baton.policies.value.BinlogPosition;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Checked events, each with its place. */
interface Feed extends AutoCloseable {
  @Nullable Event next() throws IOException;

  /** Where the last event given ends, and so where one that fails begins. */
  BinlogPosition position();

  /** Where the last event given can be read again, if anywhere. */
  @Nullable Extent extent();

  /** The input ended inside an event. */
  boolean isTorn();

  @Override
  void close();
}
