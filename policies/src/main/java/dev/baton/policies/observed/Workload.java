package dev.baton.policies.observed;

import org.jspecify.annotations.Nullable;

/**
 * What a replica's applier is doing.
 *
 * @param workers its threads that apply; 1 with no parallel workers
 * @param busy how many of them have work
 * @param lockWait the state of one that waits for a lock; null if none does
 * @param ddlSeconds how long one has been in a schema change; 0 if none is
 * @param transactionSeconds the age of its oldest open transaction
 * @param rowsChanged by that transaction so far
 * @param clients other sessions that are running a statement
 */
public record Workload(
    int workers,
    int busy,
    @Nullable String lockWait,
    long ddlSeconds,
    long transactionSeconds,
    long rowsChanged,
    int clients) {}
