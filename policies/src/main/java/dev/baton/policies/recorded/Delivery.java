package dev.baton.policies.recorded;

import dev.baton.policies.value.BinlogPosition;
import org.jspecify.annotations.Nullable;

/**
 * An agent's answer to the order of that revision.
 *
 * @param transactions how many it shipped or saved
 * @param reached how far a rescue has brought its carrier, if that is known
 */
public record Delivery(
    long revision, long transactions, @Nullable BinlogPosition reached, @Nullable String failure) {}
