package dev.baton.orchestrator;

import dev.baton.agent.Threads;
import io.github.resilience4j.retry.Retry;
import io.github.resilience4j.retry.RetryConfig;
import java.time.Duration;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Waits for something that gives no signal. */
final class Polling {
  private Polling() {}

  /** The first reading that passes the test, or the last one when the time has run out. */
  static <T> T until(long millis, long intervalMillis, Supplier<T> read, Predicate<T> test) {
    long deadline = Threads.uptime() + millis;
    RetryConfig config =
        RetryConfig.<T>custom()
            .maxAttempts(Integer.MAX_VALUE)
            .waitDuration(Duration.ofMillis(intervalMillis))
            .retryOnResult(reading -> !test.test(reading) && Threads.uptime() < deadline)
            .retryOnException(error -> false)
            .build();
    return Retry.of("polling", config).executeSupplier(read);
  }
}
