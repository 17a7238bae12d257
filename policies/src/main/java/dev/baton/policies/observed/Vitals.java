package dev.baton.policies.observed;

import dev.baton.policies.value.Incarnation;

/**
 * The little that a load balancer's check reads of a server.
 *
 * @param replicating its applier runs, and its receiver runs or tries to connect
 */
public record Vitals(
    Incarnation incarnation, boolean writable, boolean offline, boolean replicating) {}
