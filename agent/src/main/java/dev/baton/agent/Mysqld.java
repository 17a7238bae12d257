package dev.baton.agent;

import dev.baton.agent.binlog.FileHead;
import dev.baton.agent.mysql.ServerFiles;
import dev.baton.policies.recorded.Ending;
import dev.baton.policies.value.BinlogPosition;
import dev.baton.policies.value.Incarnation;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One run of the mysqld on this host, seen through its process and its files. */
final class Mysqld {
  private static final long LEAST_ROOM_BYTES = 8 << 20;

  /** The magic number, then the first event's header, whose flags say that the log is in use. */
  private static final int MAGIC = 0xfe62696e;

  private static final int FLAGS_OFFSET = 21;
  private static final int ENCRYPTION_HEADER_BYTES = 512;
  private static final int STOP_EVENT_BYTES = 23;

  private final ServerFiles files;
  private final long pid;

  /** Read with no lock, since a look at a dead server's files may hang. */
  private volatile @Nullable Ending ending;

  /** Fails if this host's agent cannot see the process or read its logs. */
  Mysqld(ServerFiles files) throws IOException {
    this.files = files;
    this.pid = pidOnFile();
    if (!isRunning()) {
      throw new IOException("process " + pid + " is no mysqld on this host");
    }
    isLogInUse();
  }

  Incarnation incarnation() {
    return files.incarnation();
  }

  @Nullable Ending ending() {
    return ending;
  }

  synchronized boolean hasEnded() {
    return ending != null && ending.kind() != Ending.Kind.STOPPING;
  }

  /** It answers, so its port refused for some other reason than a shutdown. */
  synchronized void answered() {
    if (ending != null && isRunning()) {
      ending = null;
    }
  }

  /** Looks whether it has ended, and how. True if that changed. */
  synchronized boolean look(boolean portRefuses) {
    Ending before = ending;
    if (hasEnded()) {
      return false;
    }
    if (!isRunning()) {
      // Killed while stopping, it may already have said OK to commits that no replica has.
      ending =
          before == null && crashed()
              ? new Ending(incarnation(), Ending.Kind.CRASHED, null)
              : new Ending(incarnation(), Ending.Kind.SHUT_DOWN, logEnd());
    } else if (portRefuses) {
      ending = new Ending(incarnation(), Ending.Kind.STOPPING, null);
    }
    return !Objects.equals(before, ending);
  }

  Path commandLine() {
    return Path.of("/proc/" + pid + "/cmdline");
  }

  /** The command line empties when it starts to die, seconds before a large one frees its port. */
  private boolean isRunning() {
    try {
      return new String(Files.readAllBytes(commandLine()), StandardCharsets.ISO_8859_1)
          .contains("mysqld");
    } catch (IOException unreadable) {
      // Running out of file handles here is no sign of death.
      return Files.exists(Path.of("/proc/" + pid));
    }
  }

  /** A shutdown removes the pid file and closes the log; a service manager may do the first. */
  private boolean crashed() {
    try {
      return Files.exists(files.pidFile()) ? pidOnFile() == pid : isLogInUse();
    } catch (IOException unknown) {
      return false;
    }
  }

  private long pidOnFile() throws IOException {
    try {
      return Long.parseLong(Files.readString(files.pidFile()).strip());
    } catch (NumberFormatException garbled) {
      throw new IOException(files.pidFile() + " holds no process id", garbled);
    }
  }

  /** Its binary logs, oldest first. */
  List<Path> logs() throws IOException {
    return Files.readAllLines(files.binlogIndex()).stream().map(files.dataDir()::resolve).toList();
  }

  private Path currentLog() throws IOException {
    List<Path> logs = logs();
    if (logs.isEmpty()) {
      throw new IOException(files.binlogIndex() + " is empty");
    }
    return logs.get(logs.size() - 1);
  }

  private boolean isLogInUse() throws IOException {
    try (RandomAccessFile log = new RandomAccessFile(currentLog().toFile(), "r")) {
      boolean plain = log.readInt() == MAGIC;
      log.seek(FLAGS_OFFSET);
      return plain && (log.read() & 1) != 0;
    }
  }

  /** No replica is sent the stop event, and no event that ends a transaction is as short. */
  private @Nullable BinlogPosition logEnd() {
    try {
      Path path = currentLog();
      long length = Files.size(path) - (FileHead.isEncrypted(path) ? ENCRYPTION_HEADER_BYTES : 0);
      return new BinlogPosition(String.valueOf(path.getFileName()), length - STOP_EVENT_BYTES);
    } catch (IOException | Failure unknown) {
      return null;
    }
  }

  /** Grows while a large transaction is being written. */
  long logBytes() {
    try {
      return Files.size(currentLog());
    } catch (IOException unknown) {
      return -1;
    }
  }

  boolean isDiskFull() {
    File index = files.binlogIndex().toFile();
    return index.getTotalSpace() > 0 && index.getUsableSpace() < LEAST_ROOM_BYTES;
  }

  /** SIGKILL, never a clean shutdown: that would say OK to its waiting commits. */
  boolean kill() {
    return isRunning() && ProcessHandle.of(pid).map(ProcessHandle::destroyForcibly).orElse(false);
  }
}
