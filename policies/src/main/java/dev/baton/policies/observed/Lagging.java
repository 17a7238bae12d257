package dev.baton.policies.observed;

import org.jspecify.annotations.Nullable;

/**
 * Why a replica lags.
 *
 * @param detail the evidence, and what would help
 * @param catchUpMillis at its recent pace; null while it is not gaining
 */
public record Lagging(Cause cause, String detail, @Nullable Long catchUpMillis) {
  /** {@code NETWORK} is anything that keeps transactions from reaching its relay log. */
  public enum Cause {
    STOPPED,
    DELAY,
    LOCK,
    DDL,
    LARGE_TRANSACTION,
    NETWORK,
    LOAD,
    WORKERS
  }
}
