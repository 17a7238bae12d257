package dev.baton.policies.command;

import dev.baton.policies.value.NodeName;
import java.util.List;

/**
 * Where proxies must send writes.
 *
 * @param superseded former primaries that were never fenced. One that is cut off may still pass a
 *     proxy's own check, so that check must not count.
 */
public record Route(
    long term, NodeName primary, List<NodeName> others, List<NodeName> superseded) {}
