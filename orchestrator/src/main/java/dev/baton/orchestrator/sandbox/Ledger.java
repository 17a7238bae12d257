package dev.baton.orchestrator.sandbox;

import dev.baton.orchestrator.sandbox.Acknowledgements.Ack;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The application: writers that keep trying every server, and note each write that succeeds. With
 * no routing and no time-out to wait for, a gap between writes is the cluster's alone.
 */
public final class Ledger implements AutoCloseable {
  private static final int READ_ONLY = 1290;
  private static final Duration RECONNECT = Duration.ofMillis(20);
  private static final Duration LAST_WRITES = Duration.ofMillis(500);
  private static final AtomicLong IDS = new AtomicLong();

  private final Load load;
  private final String password;
  private final List<Ack> acks = new ArrayList<>();
  private final Set<Session> sessions = ConcurrentHashMap.newKeySet();
  private final List<Thread> writers = new ArrayList<>();
  private volatile boolean running = true;

  /**
   * Who writes, and how fast.
   *
   * @param pace each writer's rest between two attempts
   * @param sourceAddress the local address to connect from, or null for any
   */
  public record Load(
      String user, int writersPerHost, Duration pace, @Nullable String sourceAddress) {
    public static Load of(int writersPerHost, Duration pace) {
      return new Load(Sandbox.APPLICATION, writersPerHost, pace, null);
    }

    public Load as(String account) {
      return new Load(account, writersPerHost, pace, sourceAddress);
    }

    public Load from(String address) {
      return new Load(user, writersPerHost, pace, address);
    }
  }

  Ledger(List<Host> hosts, Load load, String password) {
    this.load = load;
    this.password = password;
    for (Host host : hosts) {
      for (int i = 0; i < load.writersPerHost(); i++) {
        Thread writer = new Thread(() -> keepWriting(host.site()), "writer-" + host);
        writer.setDaemon(true);
        writers.add(writer);
      }
    }
    writers.forEach(Thread::start);
  }

  private void keepWriting(Site site) {
    Map<String, String> options = new HashMap<>(Map.of("user", load.user(), "password", password));
    if (load.sourceAddress() != null) {
      options.put("localSocketAddress", load.sourceAddress());
    }
    while (running) {
      try (Session session = new Session(site.endpoint(), options)) {
        sessions.add(session);
        try {
          write(session, site.name());
        } finally {
          sessions.remove(session);
        }
      } catch (Session.Refusal unreachable) {
        LockSupport.parkNanos(RECONNECT.toNanos());
      }
    }
  }

  private void write(Session session, String server) {
    long streak = IDS.incrementAndGet();
    while (running) {
      long id = IDS.incrementAndGet();
      long sentAt = System.nanoTime();
      try {
        session.rows("INSERT INTO shop.orders VALUES (?)", id);
        synchronized (acks) {
          acks.add(new Ack(id, server, streak, sentAt, System.nanoTime()));
        }
      } catch (Session.Refusal refusal) {
        if (refusal.code() != READ_ONLY) {
          throw refusal;
        }
        streak = id;
      }
      LockSupport.parkNanos(load.pace().toNanos());
    }
  }

  public Acknowledgements acknowledgements() {
    synchronized (acks) {
      return new Acknowledgements(List.copyOf(acks));
    }
  }

  /** The server that last acknowledged a write sent after this {@link System#nanoTime}. */
  public Optional<String> writerSince(long time) {
    synchronized (acks) {
      for (int i = acks.size() - 1; i >= 0 && acks.get(i).ackedAt() > time; i--) {
        if (acks.get(i).sentAt() > time) {
          return Optional.of(acks.get(i).server());
        }
      }
      return Optional.empty();
    }
  }

  /** Waits until a write sent from now on succeeds, and names the server that took it. */
  public String awaitWrite() {
    long now = System.nanoTime();
    Waiting.until("a write succeeds", () -> writerSince(now).isPresent());
    return writerSince(now).orElseThrow();
  }

  /** The acknowledged writes that this host lacks. */
  public List<Ack> lostOn(Host host) {
    Acknowledgements told = acknowledgements();
    return told.missingFrom(
        host.mysqld().column("SELECT id FROM shop.orders").stream()
            .map(Long::valueOf)
            .collect(Collectors.toSet()));
  }

  /** Stops the writers. What was acknowledged stays readable. */
  @Override
  public void close() {
    running = false;
    long deadline = System.nanoTime() + LAST_WRITES.toNanos();
    for (Thread writer : writers) {
      Unchecked.run(() -> TimeUnit.NANOSECONDS.timedJoin(writer, deadline - System.nanoTime()));
    }
    sessions.forEach(Session::close);
  }
}
