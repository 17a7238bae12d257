package dev.baton.policies.value;

/** One run of one mysqld. A restart changes {@code startedAt}; a rebuild may change both. */
public record Incarnation(String uuid, long startedAt) {}
