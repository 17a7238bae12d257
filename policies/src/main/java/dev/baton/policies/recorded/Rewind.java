package dev.baton.policies.recorded;

import org.jspecify.annotations.Nullable;

/**
 * Delegates to a quarantined node's agent: save this tail, and undo it if that is provably right.
 * Until the agent has answered, the server's rows and GTIDs may be in any state between.
 *
 * @param revision the record that ordered it
 * @param salvage the name to save the tail under
 * @param uuid the server that was judged
 * @param seen why a client may have seen one of these succeed; null if none can have
 * @param veto why the tail is only to be saved
 * @param refusal set once the agent has answered that it changed nothing, and why
 */
public record Rewind(
    long revision,
    String salvage,
    String uuid,
    Tail tail,
    @Nullable String seen,
    @Nullable String veto,
    @Nullable String refusal) {
  /** An agent's answer to the order of that revision; with no refusal, the server is rewound. */
  public record Outcome(long revision, @Nullable String refusal) {}

  public boolean pending() {
    return refusal == null;
  }

  public Rewind refused(String why) {
    return new Rewind(revision, salvage, uuid, tail, seen, veto, why);
  }
}
