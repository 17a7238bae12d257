package dev.baton.policies.doctor;

import dev.baton.policies.value.NodeName;
import org.jspecify.annotations.Nullable;

/**
 * One thing to put right, in the shape that {@code doctor --json} promises.
 *
 * @param node null if it concerns the whole cluster
 * @param check a stable name
 * @param unsafe it can lose data or block a failover; otherwise it is advice
 * @param restart the fix takes a restart of mysqld
 */
public record Finding(
    @Nullable NodeName node,
    String check,
    boolean unsafe,
    String problem,
    String fix,
    boolean restart) {}
