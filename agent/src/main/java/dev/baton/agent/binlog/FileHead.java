package dev.baton.agent.binlog;

import com.github.shyiko.mysql.binlog.event.EventType;
import com.github.shyiko.mysql.binlog.event.deserialization.PreviousGtidSetDeserializer;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import dev.baton.agent.Failure;
import dev.baton.policies.value.GtidSet;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/**
 * What a binary log says before its first transaction.
 *
 * @param beginsARun the server opened it as it started
 * @param previous the GTIDs of all earlier files
 */
public record FileHead(boolean beginsARun, GtidSet previous) {
  public static boolean isEncrypted(Path file) {
    try (InputStream in = Files.newInputStream(file)) {
      return Arrays.equals(in.readNBytes(FileFeed.ENCRYPTED.length), FileFeed.ENCRYPTED);
    } catch (IOException error) {
      throw unreadable(file, error);
    }
  }

  private static Failure unreadable(Path file, Exception error) {
    return Failure.failed("cannot read " + file + ": " + Failure.rootCause(error));
  }

  public static FileHead of(Path file) {
    try (FileFeed feed = new FileFeed(List.of(file), 0, null)) {
      Event format = feed.next();
      Event second = feed.next();
      if (format == null || second == null || second.type() != EventType.PREVIOUS_GTIDS) {
        return new FileHead(true, GtidSet.EMPTY);
      }
      String previous =
          new PreviousGtidSetDeserializer()
              .deserialize(new ByteArrayInputStream(second.bodyBytes()))
              .getGtidSet();
      return new FileHead(Formats.beginsARun(format), GtidSet.parse(previous));
    } catch (IOException | Framing.Corrupt error) {
      throw unreadable(file, error);
    }
  }
}
