package dev.baton.agent.binlog;

import com.github.shyiko.mysql.binlog.event.EventType;
import dev.baton.agent.Failure;
import dev.baton.agent.binlog.Framing.Corrupt;
import dev.baton.policies.value.BinlogPosition;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads complete transactions, in constant memory and without decoding a row. Damage and failures
 * to read are thrown as a {@link Failure} that gives the offset and the cause.
 */
public final class BinlogReader implements AutoCloseable {
  private final Feed feed;
  private final long from;
  private final Spool spool = new Spool();
  private @Nullable Event format;
  private @Nullable Transaction open;
  private boolean started;
  private boolean beganInside;

  private BinlogReader(Feed feed, long from) {
    this.from = from;
    this.feed = feed;
  }

  public static BinlogReader of(Path file) {
    return of(List.of(file), 0);
  }

  /** Files in a row, from an offset in the first. Positions are those in these files. */
  public static BinlogReader of(List<Path> files, long offset) {
    return new BinlogReader(new FileFeed(files, offset, null), offset);
  }

  /** Positions are those in the source's log, where the offset corresponds to {@code source}. */
  public static BinlogReader ofRelayLogs(List<Path> files, long offset, BinlogPosition source) {
    return new BinlogReader(new FileFeed(files, offset, new Coordinates(source)), offset);
  }

  public static BinlogReader of(EventSource source) {
    return new BinlogReader(new StreamFeed(source), 0);
  }

  /** Null when no complete transaction is left. */
  public @Nullable Transaction next() {
    Event event = null;
    try {
      while ((event = feed.next()) != null) {
        Transaction complete = take(event);
        if (complete != null) {
          return complete;
        }
        event = null;
      }
      return null;
    } catch (Corrupt damage) {
      throw corrupt(event, String.valueOf(damage.getMessage()));
    } catch (BufferUnderflowException | IndexOutOfBoundsException malformed) {
      throw corrupt(event, "an event is too short for what it holds");
    } catch (IOException error) {
      throw Failure.failed("cannot read " + place().file() + ": " + Failure.rootCause(error));
    }
  }

  private BinlogPosition place() {
    return feed instanceof FileFeed files ? files.place() : feed.position();
  }

  private Failure corrupt(@Nullable Event passed, String cause) {
    BinlogPosition place = place();
    long offset = place.offset() - (passed == null ? 0 : passed.size());
    String doubt = !started && offset > 4 && offset == from ? "; does an event begin there?" : "";
    return Failure.failed(
        place.file() + " cannot be read at offset " + offset + ": " + cause + doubt);
  }

  private @Nullable Transaction take(Event event) throws IOException {
    EventType type = event.type();
    switch (type) {
      case FORMAT_DESCRIPTION -> {
        format = event;
        return null;
      }
      // A relay log has these even inside a transaction.
      case ROTATE, STOP, PREVIOUS_GTIDS, HEARTBEAT, HEARTBEAT_V2 -> {
        return null;
      }
      case UNKNOWN -> {
        if (!event.has(Event.IGNORABLE)) {
          throw new Corrupt("an event has the unknown type " + event.code());
        }
      }
      default -> {}
    }
    if (format == null) {
      throw new Corrupt("no format description comes first");
    }
    if (Identity.opens(type)) {
      // One that is still open was cut off; its source sent it again, or never committed it.
      BinlogPosition end = feed.position();
      open =
          new Transaction(
              new BinlogPosition(end.file(), end.offset() - event.size()), format, event);
      started = true;
    } else if (open == null) {
      if (started && !event.has(Event.IGNORABLE)) {
        throw new Corrupt("a " + type + " event stands outside any transaction");
      }
      beganInside |= !started;
      return null;
    }
    Transaction current = open;
    current.shelf().add(event, feed, spool);
    if (!current.take(event)) {
      return null;
    }
    current.endAt(feed.position());
    open = null;
    return current;
  }

  public <E extends Exception> void forEach(Visitor<Transaction, E> visitor) throws E {
    for (Transaction next = next(); next != null; next = next()) {
      visitor.visit(next);
    }
  }

  /** Reading began inside a transaction, whose rest was passed over. */
  public boolean beganInsideTransaction() {
    return beganInside;
  }

  /** After the end: where the transaction or event that was cut short begins, if one was. */
  public @Nullable BinlogPosition unfinished() {
    return open != null ? open.start() : feed.isTorn() ? feed.position() : null;
  }

  public boolean endedInsideTransaction() {
    return unfinished() != null;
  }

  /** Where the last whole event that was read ends. */
  public BinlogPosition position() {
    return feed.position();
  }

  @Override
  public void close() {
    try (spool) {
      feed.close();
    }
  }
}
