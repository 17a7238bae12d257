package dev.baton.it;

import dev.baton.orchestrator.sandbox.Session;
import dev.baton.orchestrator.sandbox.Unchecked;
import java.time.Duration;
import java.time.Instant;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;

/** Assertions over time. The limit only ends a test that hangs; it is no speed target. */
public final class Patience {
  /** Longer than Baton takes to notice a fault and act on it. */
  static final Duration A_WHILE = Duration.ofSeconds(2);

  private static final Duration LIMIT = Duration.ofSeconds(30);
  private static final Duration INTERVAL = Duration.ofMillis(50);

  private Patience() {}

  public static void eventually(ThrowingRunnable assertions) {
    Awaitility.await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(INTERVAL)
        .atMost(LIMIT)
        .ignoreExceptionsInstanceOf(Session.Refusal.class)
        .untilAsserted(assertions);
  }

  public static void throughout(Duration period, Runnable assertions) {
    Instant end = Instant.now().plus(period);
    do {
      Unchecked.run(() -> Thread.sleep(INTERVAL.toMillis()));
      assertions.run();
    } while (Instant.now().isBefore(end));
  }
}
