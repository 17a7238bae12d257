package dev.baton.agent.binlog;

import dev.baton.policies.value.BinlogPosition;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Events from a server, placed in that server's log. */
final class StreamFeed implements Feed {
  private final EventSource source;
  private final Framing framing = new Framing(false);
  private final Coordinates coordinates = new Coordinates(new BinlogPosition("the stream", 0));

  StreamFeed(EventSource source) {
    this.source = source;
  }

  @Override
  public @Nullable Event next() throws IOException {
    byte[] bytes = source.next();
    if (bytes == null) {
      return null;
    }
    Event event = framing.check(bytes);
    coordinates.pass(event);
    return event;
  }

  @Override
  public BinlogPosition position() {
    return coordinates.position();
  }

  @Override
  public @Nullable Extent extent() {
    return null;
  }

  @Override
  public boolean isTorn() {
    return false;
  }

  @Override
  public void close() {
    source.close();
  }
}
