package dev.baton.agent.binlog;

import dev.baton.agent.Failure;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One transaction's events: the first mebibyte in memory, the rest as ranges of files. */
final class Shelf {
  private static final int HELD = 1 << 20;

  private final List<Event> held = new ArrayList<>();
  private final List<Extent> rest = new ArrayList<>();
  private long size;

  void add(Event event, Feed feed, Spool spool) throws IOException {
    size += event.size();
    if (size <= HELD || held.isEmpty()) {
      held.add(event);
      return;
    }
    Extent place = feed.extent();
    Extent extent = place != null ? place : spool.append(event);
    Extent last = rest.isEmpty() ? null : rest.get(rest.size() - 1);
    if (last != null && last.to() == extent.from() && last.file().equals(extent.file())) {
      rest.set(rest.size() - 1, new Extent(last.file(), last.from(), extent.to()));
    } else {
      rest.add(extent);
    }
  }

  long size() {
    return size;
  }

  <E extends Exception> void forEach(Visitor<Event, E> visitor) throws E {
    for (Event event : held) {
      visitor.visit(event);
    }
    for (Extent extent : rest) {
      Framing framing = new Framing(held.get(0).isChecksummed());
      try (InputStream in = new BufferedInputStream(extent.open(), 1 << 16)) {
        for (long at = extent.from(); at < extent.to(); ) {
          Event event = present(framing.read(in, extent.file(), at));
          at += event.size();
          visitor.visit(event);
        }
      } catch (IOException | Framing.Corrupt error) {
        throw Failure.failed("cannot copy from " + extent.file() + ": " + Failure.rootCause(error));
      }
    }
  }

  private static Event present(@Nullable Event event) throws EOFException {
    if (event == null) {
      throw new EOFException("it has shrunk");
    }
    return event;
  }
}
