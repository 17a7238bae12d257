package dev.baton.orchestrator.sandbox;

import dev.baton.agent.Failure;
import io.github.resilience4j.retry.Retry;
import io.github.resilience4j.retry.RetryConfig;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** Waits for other processes. */
public final class Waiting {
  private static final Duration PATIENCE = Duration.ofSeconds(90);
  private static final Duration INTERVAL = Duration.ofMillis(50);

  private Waiting() {}

  /** Polls until the condition holds. A server's error counts as "not yet". */
  public static void until(String what, BooleanSupplier condition) {
    Instant deadline = Instant.now().plus(PATIENCE);
    RetryConfig polling =
        RetryConfig.<Boolean>custom()
            .maxAttempts(Integer.MAX_VALUE)
            .waitDuration(INTERVAL)
            .retryOnResult(met -> !met && Instant.now().isBefore(deadline))
            .retryOnException(
                error -> error instanceof Session.Refusal && Instant.now().isBefore(deadline))
            .build();
    if (!Retry.of(what, polling).executeSupplier(condition::getAsBoolean)) {
      throw Failure.failed("waited " + PATIENCE.toSeconds() + " s in vain until " + what);
    }
  }

  /** Does the work for every item at once, and returns when all of it has ended. */
  public static <T> void inParallel(Collection<T> items, Consumer<T> work) {
    try {
      CompletableFuture.allOf(
              items.stream()
                  .map(
                      item ->
                          CompletableFuture.runAsync(
                              () -> work.accept(item), task -> new Thread(task).start()))
                  .toArray(CompletableFuture<?>[]::new))
          .join();
    } catch (CompletionException wrapped) {
      throw wrapped.getCause() instanceof RuntimeException cause ? cause : wrapped;
    }
  }
}
