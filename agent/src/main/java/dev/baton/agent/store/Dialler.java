package dev.baton.agent.store;

import dev.baton.agent.Threads;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.Socket;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.apache.zookeeper.client.HostProvider;
import org.apache.zookeeper.client.StaticHostProvider;

/**
 * Picks the member of an ensemble to connect to: this host's own, which no other host's loss takes
 * away, and else one that answers. The client's own way spends a second on each lost host.
 */
final class Dialler implements HostProvider {
  private static final int CONNECT_MILLIS = 1_000;
  private static final long BACK_OFF_MILLIS = 50;
  private static final int MOST_ATTEMPTS = 20;

  /** Keeps to this host's member through an ordinary election. */
  private static final long HEAD_START_MILLIS = 150;

  /** Spares the others a probe when the first answers. */
  private static final long STAGGER_MILLIS = 10;

  private final StaticHostProvider members;
  private final Map<InetSocketAddress, Integer> attempts = new HashMap<>();
  private boolean wasConnected;

  Dialler(Collection<InetSocketAddress> addresses) {
    members = new StaticHostProvider(addresses);
  }

  @Override
  public InetSocketAddress next(long unused) {
    List<InetSocketAddress> resolved =
        Stream.generate(() -> members.next(0))
            .limit(size())
            .sorted(Comparator.comparing(member -> !isLocal(member)))
            .toList();
    InetSocketAddress next =
        attempts.isEmpty() && !wasConnected ? resolved.get(0) : firstToAnswer(resolved);
    if (attempts.merge(next, 1, Integer::sum) == MOST_ATTEMPTS) {
      // A cap would let the head start win for ever, even for a member that is cut off.
      attempts.replaceAll((member, count) -> count / 2);
    }
    return next;
  }

  /** One that accepts may still be without a quorum, so each attempt sets it back. */
  private InetSocketAddress firstToAnswer(List<InetSocketAddress> resolved) {
    List<Callable<InetSocketAddress>> probes = new ArrayList<>();
    long jitter = ThreadLocalRandom.current().nextLong(BACK_OFF_MILLIS);
    for (InetSocketAddress member : resolved) {
      boolean second = isLocal(resolved.get(0)) && !isLocal(member);
      long backOff =
          BACK_OFF_MILLIS * attempts.getOrDefault(member, 0) + (second ? HEAD_START_MILLIS : 0);
      long delay = jitter + backOff + STAGGER_MILLIS * probes.size();
      probes.add(() -> probe(member, delay));
    }
    ExecutorService threads = Executors.newCachedThreadPool(Threads.named("dial"));
    try {
      InetSocketAddress first = threads.invokeAny(probes);
      if (wasConnected) {
        // Ends the sleep of up to a second that the client takes next, and for which there is no
        // option.
        Thread.currentThread().interrupt();
      }
      return first;
    } catch (ExecutionException | InterruptedException noneAnswers) {
      return resolved.get(0);
    } finally {
      threads.shutdownNow();
    }
  }

  private static InetSocketAddress probe(InetSocketAddress member, long delay) throws Exception {
    Thread.sleep(delay);
    try (Socket socket = new Socket()) {
      socket.connect(member, CONNECT_MILLIS);
      // The kernel accepts for a frozen member too, but only a live one hangs up in turn.
      socket.setSoTimeout(CONNECT_MILLIS);
      socket.shutdownOutput();
      socket.getInputStream().transferTo(OutputStream.nullOutputStream());
      return member;
    }
  }

  private static boolean isLocal(InetSocketAddress member) {
    try {
      return !member.isUnresolved()
          && NetworkInterface.getByInetAddress(member.getAddress()) != null;
    } catch (SocketException unknown) {
      return false;
    }
  }

  @Override
  public void onConnected() {
    wasConnected = true;
    attempts.clear();
  }

  @Override
  public int size() {
    return members.size();
  }

  @Override
  public boolean updateServerList(
      Collection<InetSocketAddress> addresses, InetSocketAddress current) {
    return members.updateServerList(addresses, current);
  }
}
