package dev.baton.agent;

import dev.baton.agent.store.Mirror;
import dev.baton.policies.value.NodeName;
import java.io.IOException;
import java.io.RandomAccessFile;

/**
 * Notices that this host's primary has begun to die. It has to poll: a dying process keeps its
 * connections open until it has freed its memory, and no event comes sooner.
 */
final class DeathWatch {
  private static final long POLL_MILLIS = 20;
  private static final long ROUND_MILLIS = 1_000;

  private final NodeName self;
  private final Mirror mirror;
  private final LocalServer server;
  private final Signal recordChanged = new Signal();

  DeathWatch(NodeName self, Mirror mirror, LocalServer server) {
    this.self = self;
    this.mirror = mirror;
    this.server = server;
  }

  void wake() {
    recordChanged.raise();
  }

  void round() throws InterruptedException {
    Mysqld process = server.mysqld();
    if (!mirror.view().namesAsPrimary(self) || process == null || process.hasEnded()) {
      recordChanged.await(ROUND_MILLIS);
      return;
    }
    boolean lives = livesThroughRound(process);
    server.look(false);
    if (!lives) {
      // It may be the file that failed, and not the process.
      Thread.sleep(POLL_MILLIS);
    }
  }

  private static boolean livesThroughRound(Mysqld process) throws InterruptedException {
    try (RandomAccessFile commandLine = new RandomAccessFile(process.commandLine().toFile(), "r")) {
      for (long waited = 0; waited < ROUND_MILLIS; waited += POLL_MILLIS) {
        Thread.sleep(POLL_MILLIS);
        commandLine.seek(0);
        if (commandLine.read() < 0) {
          return false;
        }
      }
      return true;
    } catch (IOException gone) {
      return false;
    }
  }
}
