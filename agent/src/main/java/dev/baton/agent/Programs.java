package dev.baton.agent;

import dev.baton.policies.value.Durations;
import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Runs other programs, so that none outlives its deadline or the thread that waits for it. */
public final class Programs {
  private Programs() {}

  public static Process start(ProcessBuilder command) throws IOException {
    return command.redirectInput(new File("/dev/null")).redirectErrorStream(true).start();
  }

  /** Throws unless it ends in time with status 0. */
  public static void await(Process process, long millis) throws IOException, InterruptedException {
    try {
      if (!process.waitFor(millis, TimeUnit.MILLISECONDS)) {
        throw new IOException("killed after " + Durations.format(millis));
      }
      if (process.exitValue() != 0) {
        throw new IOException("exit status " + process.exitValue());
      }
    } finally {
      kill(process);
    }
  }

  /** The parent goes first, or a script would carry on with its next line. */
  public static void kill(Process process) {
    if (process.isAlive()) {
      List<ProcessHandle> children = process.descendants().toList();
      process.toHandle().destroyForcibly();
      children.forEach(ProcessHandle::destroyForcibly);
    }
  }
}
