package dev.baton.it.net;

import static dev.baton.it.net.Namespaces.run;

import dev.baton.orchestrator.sandbox.Directories;
import dev.baton.orchestrator.sandbox.Mysqld;
import dev.baton.orchestrator.sandbox.Unchecked;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** A file system for one server's binary logs alone. */
final class BinlogDisk implements AutoCloseable {
  private static final String ROOMY = "size=2g";

  private final Path mountPoint;
  private final Path filler;

  BinlogDisk(Mysqld server) {
    mountPoint =
        Unchecked.get(() -> Files.createDirectory(server.data().resolveSibling("binlogs")));
    filler = mountPoint.resolve("filler");
    run("mount", "-t", "tmpfs", "-o", ROOMY, "none", mountPoint);
    server.addOptions("log-bin=\"" + mountPoint.resolve("binlog") + '"');
  }

  /** Shrinks it first, so that little has to be written. */
  void fill() {
    File disk = mountPoint.toFile();
    resize("size=" + (disk.getTotalSpace() - disk.getFreeSpace() + (1 << 20)));
    try (OutputStream out = Files.newOutputStream(filler)) {
      out.write(new byte[2 << 20]);
    } catch (IOException error) {
      if (disk.getFreeSpace() > 0) {
        throw new UncheckedIOException(error);
      }
    }
  }

  boolean isFull() {
    return Files.exists(filler);
  }

  void makeRoom() {
    Unchecked.run(() -> Files.delete(filler));
    resize(ROOMY);
  }

  void erase() {
    try (Stream<Path> files = Files.list(mountPoint)) {
      files.forEach(Directories::delete);
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  private void resize(String size) {
    run("mount", "-o", "remount," + size, mountPoint);
  }

  @Override
  public void close() {
    run("umount", mountPoint);
  }
}
