package dev.baton.policies.recorded;

import dev.baton.policies.value.Incarnation;
import org.jspecify.annotations.Nullable;

/**
 * A replica whose acknowledgement may release a commit.
 *
 * @param incarnation the run that remembers everything it acknowledged; null if none is known to
 * @param leaving it is being silenced, and nothing may make it acknowledge again
 */
public record Acker(@Nullable Incarnation incarnation, boolean leaving) {}
