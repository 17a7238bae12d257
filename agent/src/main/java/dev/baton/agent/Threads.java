package dev.baton.agent;

import java.util.concurrent.ThreadFactory;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Named daemon threads, and the monotonic clock that they share. */
public final class Threads {
  private static final Logger LOG = LoggerFactory.getLogger(Threads.class);

  private Threads() {}

  /** One round of a duty, including its wait for the next. */
  public interface Round {
    void run() throws InterruptedException;
  }

  public static ThreadFactory named(String name) {
    return task -> {
      Thread thread = new Thread(task, name);
      thread.setDaemon(true);
      return thread;
    };
  }

  /** Repeats a duty until its thread is interrupted. A bug in one round does not end the duty. */
  public static Thread repeat(String name, Round round) {
    Thread thread =
        named(name)
            .newThread(
                () -> {
                  try {
                    while (!Thread.currentThread().isInterrupted()) {
                      guard(name, round);
                    }
                  } catch (InterruptedException stopped) {
                    LOG.debug("{} stopped", name);
                  }
                });
    thread.start();
    return thread;
  }

  private static void guard(String name, Round round) throws InterruptedException {
    try {
      round.run();
    } catch (Failure failure) {
      if (!Thread.currentThread().isInterrupted()) {
        LOG.warn("{}: {}", name, failure.getMessage());
      }
      Thread.sleep(1_000);
    } catch (RuntimeException bug) {
      if (!Thread.currentThread().isInterrupted()) {
        LOG.error("{} failed", name, bug);
      }
      Thread.sleep(1_000);
    }
  }

  /**
   * Waits at most this long, or until interrupted. True if the thread is still worth waiting for.
   */
  public static boolean join(Thread thread, long millis) {
    try {
      thread.join(millis);
      return thread.isAlive();
    } catch (InterruptedException stopped) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  /** Milliseconds from an arbitrary origin. */
  public static long uptime() {
    return System.nanoTime() / 1_000_000;
  }
}
