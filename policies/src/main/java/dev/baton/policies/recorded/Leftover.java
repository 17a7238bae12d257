package dev.baton.policies.recorded;

/**
 * A relay log that the primary had not applied when it opened. Its agent saves it; nothing may ever
 * apply it, since new writes have gone ahead of it.
 *
 * @param revision the record that ordered it
 */
public record Leftover(long revision, String salvage, Tail tail) {}
