package dev.baton.agent;

import dev.baton.agent.config.HostConfig;
import dev.baton.agent.mysql.Endpoint;
import dev.baton.agent.mysql.Errors;
import dev.baton.agent.mysql.Line;
import dev.baton.agent.salvage.Salvages;
import dev.baton.agent.salvage.Undo;
import dev.baton.agent.store.ClusterStore;
import dev.baton.agent.store.Mirror;
import dev.baton.agent.store.SalvageStore;
import dev.baton.agent.store.View;
import dev.baton.agent.store.Zoo;
import dev.baton.policies.host.Delegation;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.RecordMark;
import dev.baton.policies.recorded.Rewind;
import io.github.resilience4j.core.IntervalFunction;
import java.sql.SQLException;
import java.time.Duration;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries out the rewind that the record orders for this host, until it has an answer. */
final class Rewinder {
  private static final Logger LOG = LoggerFactory.getLogger(Rewinder.class);
  private static final long IDLE_MILLIS = 1_000;
  private static final long LONGEST_MILLIS = Duration.ofHours(6).toMillis();
  private static final IntervalFunction BACK_OFF =
      IntervalFunction.ofExponentialBackoff(250, 1.5, 15_000);

  private final HostConfig config;
  private final Zoo zoo;
  private final Mirror mirror;
  private final LocalServer server;
  private final Supplier<RecordMark> seen;
  private final Signal news;
  private final Signal changed = new Signal();
  private volatile Rewind.@Nullable Outcome outcome;
  private volatile @Nullable String trouble;
  private @Nullable Rewind answered;
  private int failures;

  Rewinder(
      HostConfig config,
      Zoo zoo,
      Mirror mirror,
      LocalServer server,
      Supplier<RecordMark> seen,
      Signal news) {
    this.config = config;
    this.zoo = zoo;
    this.mirror = mirror;
    this.server = server;
    this.seen = seen;
    this.news = news;
  }

  void wake() {
    changed.raise();
  }

  /** The server has been read again since. */
  Rewind.@Nullable Outcome outcome() {
    return outcome;
  }

  @Nullable String trouble() {
    return trouble;
  }

  void round() throws InterruptedException {
    View view = mirror.view();
    Rewind order = view.isPaused() ? null : ordered(view.record());
    if (order == null || order.equals(answered)) {
      trouble = null;
      failures = 0;
      changed.await(IDLE_MILLIS);
      return;
    }
    outcome = null;
    Endpoint endpoint = Endpoint.of(config, config.member());
    try (Line line = new Line("rewind", endpoint)) {
      // The mirror may trail; the latest record cannot.
      if (order.equals(ordered(new ClusterStore(zoo).latestRecord().orElse(null)))) {
        attempt(order, line);
      } else {
        changed.await(IDLE_MILLIS);
      }
    } catch (SQLException error) {
      failed(Errors.explain(endpoint, error));
    } catch (Failure failure) {
      failed(String.valueOf(failure.getMessage()));
    }
  }

  private @Nullable Rewind ordered(@Nullable ClusterRecord record) {
    return record == null ? null : Delegation.rewind(config.node(), record, seen.get());
  }

  private void attempt(Rewind order, Line line) throws SQLException, InterruptedException {
    long began = Threads.uptime();
    Salvages salvages = new Salvages(config, new SalvageStore(zoo)::publish);
    Rewind.Outcome result =
        line.call(
            LONGEST_MILLIS,
            session ->
                new Rewind.Outcome(order.revision(), new Undo(session, salvages, order).run()));
    if (result.refusal() == null) {
      LOG.info("saved and undid salvage {} in {} ms", order.salvage(), Threads.uptime() - began);
    }
    server.read();
    answered = order;
    outcome = result;
    news.raise();
  }

  private void failed(String why) throws InterruptedException {
    String next = "its rewind is held up: " + why;
    if (!next.equals(trouble)) {
      LOG.warn("{}", next);
    }
    trouble = next;
    changed.await(BACK_OFF.apply(Math.min(++failures, 20)));
  }
}
