package dev.baton.orchestrator.sandbox;

import java.util.concurrent.Callable;

/** Runs code whose checked exceptions a sandbox cannot recover from. */
public final class Unchecked {
  private Unchecked() {}

  /** A step with no result. */
  public interface Step {
    void run() throws Exception;
  }

  public static <T> T get(Callable<T> work) {
    try {
      return work.call();
    } catch (RuntimeException unchecked) {
      throw unchecked;
    } catch (Exception checked) {
      if (checked instanceof InterruptedException) {
        Thread.currentThread().interrupt();
      }
      throw new IllegalStateException(checked.toString(), checked);
    }
  }

  public static void run(Step step) {
    get(
        () -> {
          step.run();
          return true;
        });
  }
}
