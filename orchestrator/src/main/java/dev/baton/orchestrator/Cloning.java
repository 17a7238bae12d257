package dev.baton.orchestrator;

import dev.baton.agent.Failure;
import dev.baton.agent.Threads;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.mysql.Clones;
import dev.baton.agent.mysql.Endpoint;
import dev.baton.agent.mysql.Errors;
import dev.baton.agent.mysql.Line;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.value.Durations;
import dev.baton.policies.value.Incarnation;
import dev.baton.policies.value.NodeName;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Follows one clone through the restart of mysqld that ends it. */
final class Cloning implements AutoCloseable {
  private static final long COPY_MILLIS = 30 * 86_400_000L;
  private static final long READ_MILLIS = 5_000;
  private static final long LOOK_MILLIS = 250;
  private static final long PROGRESS_MILLIS = 2_000;

  private final NodeName node;
  private final Line copier;
  private final Duration patience;
  private final Consumer<String> progress;

  /**
   * A new server has only its administrator before the clone, and the donor's accounts after it.
   */
  private final List<Remote> watchers = new ArrayList<>();

  private CompletableFuture<Boolean> supervised = new CompletableFuture<>();
  private long answeredAt = Threads.uptime();
  private long saidAt = answeredAt;
  private boolean askedForStart;

  Cloning(
      HostConfig config,
      Member member,
      @Nullable Endpoint admin,
      Duration patience,
      Consumer<String> progress) {
    this.node = member.name();
    this.copier = new Line("clone", admin != null ? admin : Endpoint.of(config, member));
    this.patience = patience;
    this.progress = progress;
    watchers.add(new Remote(copier.endpoint()));
    if (admin != null) {
      watchers.add(new Remote(Endpoint.of(config, member)));
    }
  }

  void run(Endpoint donor) {
    Clones.State before = watchers.get(0).call(READ_MILLIS, Clones::read);
    supervised = copier.submit(COPY_MILLIS, session -> Clones.copy(session, donor));
    await(before.last() == null ? 0 : before.last().beganAt(), before.incarnation());
  }

  /** For a clone that an earlier command began, after this epoch second. */
  void finish(long begunAfter) {
    await(begunAfter, null);
  }

  private void await(long begunAfter, @Nullable Incarnation replaced) {
    Polling.until(
        COPY_MILLIS, LOOK_MILLIS, () -> isComplete(begunAfter, replaced), complete -> complete);
  }

  private boolean isComplete(long begunAfter, @Nullable Incarnation replaced) {
    Throwable error = supervised.handle((ended, thrown) -> thrown).getNow(null);
    Clones.State state = read();
    if (state == null) {
      return awaitReturn();
    }
    answeredAt = Threads.uptime();
    Clones.Clone clone =
        state.last() != null && state.last().beganAt() > begunAfter ? state.last() : null;
    boolean restarted = !state.incarnation().equals(replaced);
    if (clone != null && clone.complete() && restarted) {
      return true;
    }
    // A lost connection is how a supervised restart shows; an error of the server's is a failure.
    if (error != null
        && (clone == null || (Errors.isFromServer(error) && clone.failure() != null))) {
      throw Failure.failed("the clone failed: " + Errors.explain(copier.endpoint(), error));
    }
    if (clone != null && clone.failure() != null) {
      throw Failure.failed("the clone failed: " + clone.failure());
    }
    if (clone != null && !clone.stage().isEmpty()) {
      say(
          clone.stage().toLowerCase(Locale.ROOT)
              + ": "
              + (clone.bytes() >> 20)
              + " of "
              + (Math.max(clone.bytes(), clone.estimate()) >> 20)
              + " MiB");
    }
    return false;
  }

  private boolean awaitReturn() {
    if (Threads.uptime() - answeredAt > patience.toMillis()) {
      throw Failure.failed(
          "mysqld on "
              + node
              + " has been away for "
              + Durations.format(patience.toMillis())
              + "; start it");
    }
    if (!askedForStart && !supervised.exceptionally(lost -> true).getNow(true)) {
      askedForStart = true;
      progress.accept(
          "the copy is whole, and mysqld on "
              + node
              + " is exiting with nothing to restart it (error 3707): START IT once it has; this command waits");
    } else if (!askedForStart) {
      say("waiting for mysqld on " + node + " to restart");
    }
    return false;
  }

  /** Null while it is out of reach. */
  private Clones.@Nullable State read() {
    for (Remote watcher : watchers) {
      try {
        return watcher.call(READ_MILLIS, Clones::read);
      } catch (Failure away) {
        if (away.status() != Failure.USAGE) {
          return null;
        }
      }
    }
    return null;
  }

  private void say(String text) {
    if (Threads.uptime() - saidAt >= PROGRESS_MILLIS) {
      saidAt = Threads.uptime();
      progress.accept(text);
    }
  }

  @Override
  public void close() {
    copier.close();
    watchers.forEach(Remote::close);
  }
}
