package dev.baton.policies.observed;

/**
 * Both sides of a server's semi-synchronous replication.
 *
 * @param source the source side is switched on, which hangs a replica's applier
 * @param lossless it is active, waits before commit, and never gives up waiting
 * @param ackEnabled the receiver will acknowledge when it next connects
 * @param acking the running receiver acknowledges
 */
public record SemiSync(
    boolean source, boolean lossless, int waitCount, boolean ackEnabled, boolean acking) {

  /** How many acknowledgements each commit is certain to wait for. */
  public int guaranteed() {
    return source && lossless ? waitCount : 0;
  }

  public boolean isSetTo(int count) {
    return count == 0 ? !source : guaranteed() == count;
  }

  public boolean mayAck() {
    return ackEnabled || acking;
  }
}
