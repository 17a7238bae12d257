package dev.baton.agent;

import dev.baton.agent.config.HostConfig;
import dev.baton.agent.mysql.Endpoint;
import dev.baton.agent.mysql.Line;
import dev.baton.agent.mysql.Snapshots;
import dev.baton.agent.store.ClusterStore;
import dev.baton.agent.store.Mirror;
import dev.baton.agent.store.View;
import dev.baton.agent.store.Zoo;
import dev.baton.policies.host.Serving;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.recorded.RecordMark;
import dev.baton.policies.value.NodeName;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Gives the record only while it is known to be current. A mirror cannot tell: after a pause of the
 * daemon or a cut from ZooKeeper it still names a primary that may have been replaced.
 *
 * <p>ZooKeeper confirms the record; failing that, a roll call of every server that could have been
 * promoted. Acknowledged commits would not do: a replica cut off with the old primary goes on
 * acknowledging after a failover that accepted loss. Nothing is asked while nobody checks.
 */
final class Confirmation implements AutoCloseable {
  private static final long WAIT_MILLIS = 750;
  private static final long WANTED_MILLIS = 15_000;
  private static final long ROLL_CALL_MILLIS = 1_000;

  /** Both clocks, since the monotonic one stands still while a machine is suspended. */
  private record Moment(long uptime, long wall) {
    static Moment now() {
      return new Moment(Threads.uptime(), System.currentTimeMillis());
    }

    long age() {
      return Math.max(Threads.uptime() - uptime, System.currentTimeMillis() - wall);
    }
  }

  /** The record was current when the question was put, however late the answer came. */
  private record Proof(ClusterRecord record, Map<NodeName, Member> members, Moment asked) {}

  private final HostConfig config;
  private final Zoo zoo;
  private final Mirror mirror;
  private final Supplier<RecordMark> seen;
  private final Signal wanted = new Signal();
  private final ExecutorService reader =
      Executors.newSingleThreadExecutor(Threads.named("confirm"));
  private final Map<Member, Line> peers = new HashMap<>();
  private CompletableFuture<?> reading = CompletableFuture.completedFuture(true);
  private CompletableFuture<?> calling = CompletableFuture.completedFuture(true);
  private volatile long wantedAt = Threads.uptime() - WANTED_MILLIS;
  private volatile @Nullable Proof proof;

  Confirmation(HostConfig config, Zoo zoo, Mirror mirror, Supplier<RecordMark> seen) {
    this.config = config;
    this.zoo = zoo;
    this.mirror = mirror;
    this.seen = seen;
  }

  /** Null if it cannot be confirmed soon. */
  @Nullable ClusterRecord record() throws InterruptedException {
    wantedAt = Threads.uptime();
    Proof latest = fresh();
    if (latest == null) {
      wanted.raise();
      latest = awaitProof();
    }
    return latest == null ? null : later(latest.record(), mirror.view().record());
  }

  private synchronized @Nullable Proof awaitProof() throws InterruptedException {
    long due = Threads.uptime() + WAIT_MILLIS;
    for (long left = WAIT_MILLIS; left > 0 && fresh() == null; left = due - Threads.uptime()) {
      wait(left);
    }
    return fresh();
  }

  private @Nullable Proof fresh() {
    Proof latest = proof;
    return latest != null && latest.asked().age() < trustMillis() ? latest : null;
  }

  private long trustMillis() {
    return Serving.trustMillis(mirror.view().settings());
  }

  private static ClusterRecord later(ClusterRecord one, @Nullable ClusterRecord other) {
    return other != null && other.mark().isAfter(one.mark()) ? other : one;
  }

  void round() throws InterruptedException {
    if (Threads.uptime() - wantedAt >= WANTED_MILLIS) {
      hangUp();
      wanted.await(Long.MAX_VALUE);
    }
    long step = trustMillis() / 3;
    Moment asked = Moment.now();
    if (reading.isDone() && zoo.isConnected()) {
      reading = CompletableFuture.runAsync(() -> askZooKeeper(asked), reader);
    }
    Thread.sleep(step / 2);
    Proof latest = proof;
    if (latest != null && latest.asked().equals(asked)) {
      hangUp();
    } else if (calling.isDone()) {
      callRoll(latest);
    }
    Thread.sleep(step / 2);
  }

  private void askZooKeeper(Moment asked) {
    new ClusterStore(zoo)
        .latestRecord()
        .ifPresent(record -> accept(new Proof(record, mirror.view().members(), asked)));
  }

  private void callRoll(@Nullable Proof last) {
    View view = mirror.view();
    ClusterRecord record = last == null ? view.record() : later(last.record(), view.record());
    if (record == null) {
      return;
    }
    // A ZooKeeper that was wiped lists nobody.
    Map<NodeName, Member> members = new HashMap<>(last == null ? Map.of() : last.members());
    members.putAll(view.members());
    Moment asked = Moment.now();
    List<CompletableFuture<Boolean>> answers = new ArrayList<>();
    for (Member member : members.values()) {
      boolean self = member.name().equals(config.node());
      if ((self || !member.neverPromote()) && !member.name().equals(record.primary())) {
        answers.add(
            peers
                .computeIfAbsent(member, peer -> new Line("roll-call", Endpoint.of(config, peer)))
                .submit(ROLL_CALL_MILLIS, session -> Snapshots.read(session, false))
                .thenApply(
                    replica ->
                        Serving.knowsNoSuccessor(record, replica)
                            && (!self || Serving.showsService(member.name(), record, replica))));
      }
    }
    calling =
        CompletableFuture.allOf(answers.toArray(CompletableFuture<?>[]::new))
            .thenRun(
                () -> {
                  if (answers.stream().allMatch(CompletableFuture::join)) {
                    accept(new Proof(record, members, asked));
                  }
                });
  }

  private synchronized void accept(Proof next) {
    Proof last = proof;
    // A restored ZooKeeper vouches for a record that this host knows to be outdated.
    boolean outdated = seen.get().isAfter(later(next.record(), mirror.view().record()).mark());
    if (!outdated && (last == null || next.asked().uptime() >= last.asked().uptime())) {
      proof = next;
      notifyAll();
    }
  }

  private void hangUp() {
    peers.values().forEach(Line::close);
    peers.clear();
  }

  @Override
  public void close() {
    reader.shutdownNow();
  }
}
