package dev.baton.agent.salvage;

import dev.baton.policies.value.GtidSet;
import dev.baton.policies.value.NodeName;
import org.jspecify.annotations.Nullable;

/**
 * What one salvage holds, and what became of its server.
 *
 * @param node the host that has the file
 * @param savedAt in epoch milliseconds
 * @param seen why a client may have seen one of these succeed; null if none can have
 * @param executed how many of them, from the first on, the server had executed
 * @param gap how the file falls short of being the whole end of the server's log; null if it is
 * @param refusal why the server was not rewound
 */
public record Receipt(
    String id,
    NodeName node,
    long savedAt,
    Contents contents,
    @Nullable String seen,
    long executed,
    @Nullable String gap,
    boolean rewound,
    @Nullable String refusal) {
  /**
   * The file.
   *
   * @param heartbeats how many of the transactions are Baton's own, or empty
   */
  public record Contents(
      long transactions, long heartbeats, GtidSet gtids, long bytes, String sha256) {
    public long clients() {
      return transactions - heartbeats;
    }
  }

  Receipt ended(@Nullable String why) {
    return new Receipt(id, node, savedAt, contents, seen, executed, gap, why == null, why);
  }
}
