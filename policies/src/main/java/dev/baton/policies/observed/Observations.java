package dev.baton.policies.observed;

import dev.baton.policies.value.NodeName;
import java.util.HashMap;
import java.util.Map;

/** One leadership's memory. The executor tells it what was sent and answered; decisions read it. */
public final class Observations {
  private final Map<NodeName, Observation> servers = new HashMap<>();
  private final Map<NodeName, Writer> writers = new HashMap<>();
  private final Outside outside = new Outside();

  public Outside outside() {
    return outside;
  }

  public Observation of(NodeName node) {
    return servers.computeIfAbsent(node, unused -> new Observation());
  }

  public Writer writer(NodeName node) {
    return writers.computeIfAbsent(node, unused -> new Writer());
  }
}
