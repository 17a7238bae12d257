package dev.baton.agent.mysql;

import dev.baton.agent.Threads;
import io.github.resilience4j.circuitbreaker.CallNotPermittedException;
import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.github.resilience4j.circuitbreaker.CircuitBreakerConfig;
import io.github.resilience4j.timelimiter.TimeLimiter;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * A worker with one connection to one server. Each call has a deadline, which cuts the connection;
 * the next call opens another.
 */
public final class Line implements AutoCloseable {
  private static final ScheduledThreadPoolExecutor DEADLINES =
      new ScheduledThreadPoolExecutor(1, Threads.named("deadlines"));

  static {
    DEADLINES.setRemoveOnCancelPolicy(true);
    // The timer's thread wakes for each deadline that is the earliest. Behind this one, few are.
    Future<?> unused = DEADLINES.scheduleWithFixedDelay(() -> {}, 0, 1, TimeUnit.SECONDS);
  }

  /** Repeating a denied login gains nothing, and can get the account locked or delayed. */
  private static final CircuitBreakerConfig DENIED_LOGINS =
      CircuitBreakerConfig.custom()
          .slidingWindowSize(3)
          .failureRateThreshold(100)
          .recordException(Errors::isDenied)
          .waitDurationInOpenState(Duration.ofSeconds(5))
          .permittedNumberOfCallsInHalfOpenState(1)
          .build();

  /** Work on the connection. */
  public interface Call<T> {
    T on(Session session) throws SQLException;
  }

  /** Work on the connection that gives nothing back. */
  public interface Task {
    void on(Session session) throws SQLException;
  }

  private final Endpoint endpoint;
  private final Task greeting;
  private final ExecutorService worker;
  private final CircuitBreaker logins;
  private volatile @Nullable Session session;

  public Line(String name, Endpoint endpoint) {
    this(name, endpoint, session -> {});
  }

  /** No call runs on a connection whose {@code greeting} has not succeeded. */
  Line(String name, Endpoint endpoint, Task greeting) {
    this.endpoint = endpoint;
    this.greeting = greeting;
    this.worker = Executors.newSingleThreadExecutor(Threads.named(name));
    this.logins = CircuitBreaker.of(name, DENIED_LOGINS);
  }

  public Endpoint endpoint() {
    return endpoint;
  }

  /** Fails with a {@link TimeoutException} when the outcome is unknown. */
  public <T> CompletableFuture<T> submit(long millis, Call<T> call) {
    CompletableFuture<T> outcome = new CompletableFuture<>();
    CompletableFuture<T> limited =
        TimeLimiter.of(Duration.ofMillis(millis))
            .executeCompletionStage(DEADLINES, () -> outcome)
            .toCompletableFuture()
            .whenComplete(
                (value, error) -> {
                  if (unwrap(error) instanceof TimeoutException) {
                    sever();
                  }
                });
    worker.execute(() -> run(outcome, call));
    return limited;
  }

  public <T> T call(long millis, Call<T> call) throws SQLException, InterruptedException {
    try {
      return submit(millis, call).get();
    } catch (ExecutionException failed) {
      Throwable cause = unwrap(failed);
      if (cause instanceof RuntimeException unexpected) {
        throw unexpected;
      }
      throw asSql(failed);
    }
  }

  public void run(long millis, Task task) throws SQLException, InterruptedException {
    call(
        millis,
        session -> {
          task.on(session);
          return true;
        });
  }

  static SQLException asSql(Throwable error) {
    Throwable cause = unwrap(error);
    return cause instanceof SQLException sql ? sql : new SQLException(cause);
  }

  static @Nullable Throwable unwrap(@Nullable Throwable error) {
    return error instanceof CompletionException || error instanceof ExecutionException
        ? unwrap(error.getCause())
        : error;
  }

  private <T> void run(CompletableFuture<T> outcome, Call<T> call) {
    try {
      // A call that timed out in the queue, or during the login, must not start late.
      Session open = outcome.isDone() ? null : connected();
      if (open != null && !outcome.isDone()) {
        outcome.complete(call.on(open));
      }
    } catch (SQLException | RuntimeException error) {
      outcome.completeExceptionally(error);
    }
  }

  private Session connected() throws SQLException {
    Session open = session;
    if (open != null && !open.isBroken()) {
      return open;
    }
    hangUp();
    open = login();
    session = open;
    try {
      greeting.on(open);
    } catch (SQLException | RuntimeException error) {
      hangUp();
      throw error;
    }
    return open;
  }

  private Session login() throws SQLException {
    try {
      return logins.executeCallable(() -> Session.open(endpoint));
    } catch (CallNotPermittedException stillDenied) {
      throw new SQLException("access denied", "28000", Errors.ACCESS_DENIED, stillDenied);
    } catch (Exception error) {
      throw asSql(error);
    }
  }

  /** On the worker: the next call starts from a new connection. */
  void hangUp() {
    Session open = session;
    session = null;
    if (open != null) {
      open.close();
    }
  }

  private void sever() {
    Session open = session;
    if (open != null) {
      open.sever();
    }
  }

  @Override
  public void close() {
    worker.execute(this::hangUp);
    worker.shutdown();
    Future<?> unused = DEADLINES.schedule(this::sever, 200, TimeUnit.MILLISECONDS);
  }
}
