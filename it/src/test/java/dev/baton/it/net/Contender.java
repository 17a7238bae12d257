package dev.baton.it.net;

import dev.baton.orchestrator.sandbox.Host;
import java.util.Map;

/** A way to keep a cluster writable, for one run of a benchmark. */
interface Contender {
  /**
   * Starts the servers and the tool, and returns once it is on guard. The first host takes writes.
   */
  void start(Arena arena);

  void switchOver(Host from, Host to);

  /** Only a contender that detects nothing by itself acts on this. */
  default void toldOfCrash(Host dead) {}

  /** When each of its steps began, in epoch milliseconds, if it keeps a record. */
  default Map<String, Long> steps() {
    return Map.of();
  }
}
