package dev.baton.policies.observed;

import dev.baton.policies.value.BinlogPosition;
import org.jspecify.annotations.Nullable;

/**
 * The further readings of a server that runs without GTIDs.
 *
 * @param end of its own binary log; null on a primary whose log is locked behind waiting commits
 * @param sourceUuid the server that its channel last reached; empty if none has been since a change
 * @param lenient its applier is set to skip a transaction, or to pass over errors
 * @param trail only in an agent's report
 */
public record LogState(
    @Nullable BinlogPosition end, String sourceUuid, boolean lenient, Trail trail) {}
