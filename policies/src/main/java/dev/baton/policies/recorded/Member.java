package dev.baton.policies.recorded;

import dev.baton.policies.value.NodeName;
import org.jspecify.annotations.Nullable;

/**
 * A host as its own file describes it.
 *
 * @param priority higher is preferred for promotion
 * @param upstream the replica that it follows, when it is cascaded
 */
public record Member(
    NodeName name,
    String host,
    int port,
    String zone,
    int priority,
    boolean neverPromote,
    @Nullable NodeName upstream) {

  public String address() {
    return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
  }
}
