package dev.baton.policies.recorded;

/** An event of MySQL's scheduler. */
public record ScheduledEvent(String schema, String name) {}
