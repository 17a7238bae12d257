package dev.baton.policies.observed;

import dev.baton.policies.recorded.Member;
import dev.baton.policies.value.BinlogPosition;
import dev.baton.policies.value.GtidSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A server's default replication channel.
 *
 * @param received complete transactions that have reached its relay log
 * @param read how far into the source's log it has received
 * @param applied how far into the source's log it has applied
 * @param tls its TLS options by name, which a server with no channel of its own inherits
 */
public record Channel(
    String host,
    int port,
    String login,
    boolean autoPosition,
    Receiver receiver,
    boolean applying,
    @Nullable Fault receiverFault,
    @Nullable Fault applierFault,
    GtidSet received,
    BinlogPosition read,
    BinlogPosition applied,
    @Nullable Long secondsBehind,
    long delaySeconds,
    Map<String, String> tls) {

  /** The errors that a killed coordinator or worker leaves. */
  private static final Set<Integer> INTERRUPTED = Set.of(1756, 1317, 1053);

  /** The state of the receiver thread. */
  public enum Receiver {
    STOPPED,
    CONNECTING,
    RUNNING
  }

  /**
   * A thread's last error.
   *
   * @param fatal it stops the thread, where a lost connection only makes it try again
   */
  public record Fault(int number, boolean fatal, String message) {
    @Override
    public String toString() {
      return "error " + number + ": " + message;
    }
  }

  public Channel with(GtidSet nextReceived, BinlogPosition nextApplied) {
    return new Channel(
        host,
        port,
        login,
        autoPosition,
        receiver,
        applying,
        receiverFault,
        applierFault,
        nextReceived,
        read,
        nextApplied,
        secondsBehind,
        delaySeconds,
        tls);
  }

  public boolean pointsAt(Member member) {
    return port == member.port() && host.equalsIgnoreCase(member.host());
  }

  public boolean receiverFailed() {
    return receiver == Receiver.STOPPED && receiverFault != null && receiverFault.fatal();
  }

  /** One that was only interrupted can start again. */
  public boolean applierFailed() {
    return !applying && applierFault != null && !INTERRUPTED.contains(applierFault.number());
  }
}
