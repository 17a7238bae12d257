package dev.baton.agent.store;

import dev.baton.agent.Threads;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.Socket;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.zookeeper.client.HostProvider;
import org.apache.zookeeper.client.StaticHostProvider;
import org.jspecify.annotations.Nullable;

/**
 * Picks the member of an ensemble that a daemon connects to: this host's own, which no other host's
 * loss takes away, and else one that answers. The client's own way spends seconds on a lost host.
 */
final class Dialler implements HostProvider {
  private static final int PROBE_MILLIS = 1_000;
  private static final long STEP_MILLIS = 25;
  private static final long LONGEST_PAUSE_MILLIS = 250;

  /** Linux repeats a lost SYN only after a second, and by then the session may be over. */
  private static final int PROBES_EACH = 4;

  /** Outlasts an ordinary election. */
  private static final long LOYAL_MILLIS = 700;

  private static final class Peer {
    private final StaticHostProvider name;
    private final boolean local;
    private int attempts;

    Peer(InetSocketAddress address) {
      name = new StaticHostProvider(List.of(address));
      local = isLocal(name.next(0));
    }
  }

  private final List<Peer> peers = new ArrayList<>();
  private final int sessionMillis;
  private long loyalUntil = Long.MIN_VALUE;
  private @Nullable Long connectedAt;
  private boolean wasConnected;

  Dialler(Collection<InetSocketAddress> addresses, int sessionMillis) {
    this.sessionMillis = sessionMillis;
    addresses.forEach(address -> peers.add(new Peer(address)));
    Collections.shuffle(peers);
  }

  @Override
  public InetSocketAddress next(long unused) {
    long now = Threads.uptime();
    // A member that lets clients in and then stalls them must not get a fresh start each time.
    if (connectedAt != null && now - connectedAt > sessionMillis) {
      peers.forEach(peer -> peer.attempts = 0);
      // Any longer, a member without a quorum would cost the session.
      loyalUntil = now + Math.min(LOYAL_MILLIS, sessionMillis / 5);
    }
    connectedAt = null;
    peers.sort(
        Comparator.<Peer>comparingInt(peer -> peer.attempts).thenComparing(peer -> !peer.local));
    int attempts = peers.stream().mapToInt(peer -> peer.attempts).sum();
    Map.Entry<Peer, InetSocketAddress> answer =
        wasConnected || attempts > 0
            ? firstToAnswer(Math.min(LONGEST_PAUSE_MILLIS, STEP_MILLIS * attempts))
            : null;
    Peer chosen = answer == null ? peers.get(0) : answer.getKey();
    if (!chosen.local || now >= loyalUntil) {
      chosen.attempts++;
    }
    if (answer == null) {
      return chosen.name.next(0);
    }
    if (wasConnected) {
      // The client would next sleep for up to a second, and has no option against it.
      Thread.currentThread().interrupt();
    }
    return answer.getValue();
  }

  /**
   * Each starts ahead of the next, by more as attempts fail, so that a distant one gets its turn.
   */
  private Map.@Nullable Entry<Peer, InetSocketAddress> firstToAnswer(long pause) {
    List<Callable<Map.Entry<Peer, InetSocketAddress>>> probes = new ArrayList<>();
    long first = pause + ThreadLocalRandom.current().nextLong(STEP_MILLIS);
    for (Peer peer : peers) {
      for (long i = 0; i < PROBES_EACH; i++) {
        long delay = first + i * PROBE_MILLIS / PROBES_EACH;
        probes.add(() -> Map.entry(peer, probe(peer, delay)));
      }
      first += STEP_MILLIS + pause;
    }
    ExecutorService threads = Executors.newCachedThreadPool(Threads.named("dial"));
    try {
      return threads.invokeAny(probes);
    } catch (ExecutionException | InterruptedException noneAnswers) {
      return null;
    } finally {
      threads.shutdownNow();
    }
  }

  private static InetSocketAddress probe(Peer peer, long delay) throws Exception {
    Thread.sleep(delay);
    InetSocketAddress address = peer.name.next(0);
    try (Socket socket = new Socket()) {
      socket.connect(address, PROBE_MILLIS);
      // The kernel accepts for a frozen member too, but only a live one hangs up in turn.
      socket.setSoTimeout(PROBE_MILLIS);
      socket.shutdownOutput();
      socket.getInputStream().transferTo(OutputStream.nullOutputStream());
      return address;
    }
  }

  /** Debian gives a host's own name 127.0.1.1, which no interface lists. */
  private static boolean isLocal(InetSocketAddress address) {
    try {
      return !address.isUnresolved()
          && (address.getAddress().isLoopbackAddress()
              || NetworkInterface.getByInetAddress(address.getAddress()) != null);
    } catch (SocketException unknown) {
      return false;
    }
  }

  @Override
  public void onConnected() {
    wasConnected = true;
    connectedAt = Threads.uptime();
  }

  @Override
  public int size() {
    return peers.size();
  }

  /** The members are those of the host's file for as long as the daemon runs. */
  @Override
  public boolean updateServerList(
      Collection<InetSocketAddress> addresses, InetSocketAddress current) {
    return false;
  }
}
