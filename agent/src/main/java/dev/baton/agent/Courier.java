package dev.baton.agent;

import dev.baton.agent.config.HostConfig;
import dev.baton.agent.mysql.Carrier;
import dev.baton.agent.mysql.Endpoint;
import dev.baton.agent.mysql.Errors;
import dev.baton.agent.mysql.Line;
import dev.baton.agent.salvage.OwnLogs;
import dev.baton.agent.salvage.Receipt;
import dev.baton.agent.salvage.Salvages;
import dev.baton.agent.store.ClusterStore;
import dev.baton.agent.store.Mirror;
import dev.baton.agent.store.SalvageStore;
import dev.baton.agent.store.View;
import dev.baton.agent.store.Zoo;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.Delivery;
import dev.baton.policies.recorded.Leftover;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.recorded.Rescue;
import io.github.resilience4j.retry.Retry;
import io.github.resilience4j.retry.RetryConfig;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Does what the record asks of a primary's host: ships a dead server's log, or saves a relay log.
 */
final class Courier {
  private static final Logger LOG = LoggerFactory.getLogger(Courier.class);
  private static final long IDLE_MILLIS = 1_000;
  private static final long LONGEST_MILLIS = Duration.ofHours(6).toMillis();

  /** A new leader's first connection ends the session, and the order still stands. */
  private static final Retry WHILE_CUT_OFF =
      Retry.of(
          "rescue",
          RetryConfig.custom()
              .maxAttempts(3)
              .waitDuration(Duration.ofMillis(50))
              .retryOnException(error -> error instanceof SQLException)
              .build());

  private final HostConfig config;
  private final Zoo zoo;
  private final Mirror mirror;
  private final LocalServer server;
  private final Signal news;
  private final Signal changed = new Signal();
  private volatile @Nullable Delivery delivered;

  Courier(HostConfig config, Zoo zoo, Mirror mirror, LocalServer server, Signal news) {
    this.config = config;
    this.zoo = zoo;
    this.mirror = mirror;
    this.server = server;
    this.news = news;
  }

  void wake() {
    changed.raise();
  }

  @Nullable Delivery delivered() {
    return delivered;
  }

  void round() throws InterruptedException {
    changed.await(IDLE_MILLIS);
    View view = mirror.view();
    ClusterRecord record = view.record();
    if (record == null || !record.primary().equals(config.node())) {
      return;
    }
    Rescue rescue = record.reign().rescue();
    Leftover leftover = record.reign().leftover();
    Delivery last = delivered;
    if (rescue != null && rescue.stage() == Rescue.Stage.ORDERED) {
      Member carrier = view.members().get(rescue.carrier());
      if (carrier != null && (last == null || last.revision() != rescue.revision())) {
        deliver(
            rescue.revision(), () -> WHILE_CUT_OFF.executeCallable(() -> ship(rescue, carrier)));
      }
    } else if (leftover != null
        && record.operation() == null
        && (last == null || last.revision() != leftover.revision() || last.failure() != null)) {
      deliver(leftover.revision(), () -> save(leftover));
    }
  }

  private void deliver(long revision, Callable<Delivery> work) throws InterruptedException {
    try {
      delivered = work.call();
    } catch (InterruptedException stopped) {
      throw stopped;
    } catch (Exception error) {
      // A server's message may quote a row.
      String why =
          error instanceof SQLException sql && Errors.isFromServer(sql)
              ? "MySQL answered with error " + sql.getErrorCode()
              : Failure.rootCause(error);
      LOG.warn("cannot carry out the record's order: {}", why);
      delivered = new Delivery(revision, 0, null, why);
    }
    news.raise();
  }

  private Delivery ship(Rescue order, Member member)
      throws SQLException, InterruptedException, IOException {
    Mysqld process = server.mysqld();
    if (process == null || process.ending() == null) {
      throw new IOException("mysqld runs again, so its logs may no longer be those of that run");
    }
    List<Path> logs = process.logs();
    try (Line line = new Line("rescue", Endpoint.of(config, member))) {
      return line.call(
          LONGEST_MILLIS,
          session -> {
            Carrier carrier = Carrier.lock(session, order);
            if (!order.equals(
                new ClusterStore(zoo)
                    .latestRecord()
                    .map(latest -> latest.reign().rescue())
                    .orElse(null))) {
              throw Failure.failed("the order was withdrawn");
            }
            return carrier.ship(logs);
          });
    }
  }

  private Delivery save(Leftover order) throws SQLException, InterruptedException {
    Salvages salvages = new Salvages(config, new SalvageStore(zoo)::publish);
    Receipt receipt = salvages.receipt(order.salvage());
    if (receipt == null) {
      try (Line line = new Line("leftover", Endpoint.of(config, config.member()))) {
        receipt =
            line.call(
                LONGEST_MILLIS,
                session ->
                    new OwnLogs(session)
                        .save(
                            salvages,
                            order.salvage(),
                            order.tail(),
                            "their primary had sent them, and the failover did not wait for them to be applied"));
      }
    }

    return new Delivery(order.revision(), receipt.contents().transactions(), null, null);
  }
}
