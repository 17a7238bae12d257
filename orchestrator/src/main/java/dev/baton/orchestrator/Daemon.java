package dev.baton.orchestrator;

import dev.baton.agent.Agent;
import dev.baton.agent.Failure;
import dev.baton.agent.StateDirectory;
import dev.baton.agent.Threads;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.mysql.Endpoint;
import dev.baton.agent.mysql.Errors;
import dev.baton.agent.mysql.Line;
import dev.baton.agent.mysql.Session;
import dev.baton.agent.mysql.WarmUp;
import dev.baton.agent.store.ClusterStore;
import dev.baton.agent.store.Mandate;
import dev.baton.agent.store.Mirror;
import dev.baton.agent.store.View;
import dev.baton.agent.store.Zoo;
import dev.baton.orchestrator.http.WebServer;
import dev.baton.orchestrator.leader.Candidate;
import dev.baton.orchestrator.leader.Rehearsal;
import dev.baton.orchestrator.routing.StoreAlarm;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.recorded.RecordMark;
import java.sql.SQLException;
import java.util.concurrent.CountDownLatch;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The process on each database host: an agent, and a candidate for leader. */
public final class Daemon {
  private static final Logger LOG = LoggerFactory.getLogger(Daemon.class);
  private static final long LOGIN_MILLIS = 3_000;

  /** Missing this ends a new daemon, and on a busy host a cold JVM alone can take seconds. */
  private static final long FIRST_LOGIN_MILLIS = 10_000;

  private static final long RETRY_MILLIS = 1_000;

  /** Enough for the compiler to take the decisions' code. */
  private static final int REHEARSALS = 40;

  private Daemon() {}

  /** Runs until the process is told to stop. */
  public static void run(HostConfig config) throws InterruptedException {
    StateDirectory state = new StateDirectory(config);
    state.lock();
    // A host that has run before is booting, and waits for what is down; a new one has a typo.
    boolean hasRun = state.seen().isAfter(RecordMark.NONE);
    Zoo zoo = Zoo.forDaemon(config);
    checkLogin(config, hasRun);
    enrol(config, new ClusterStore(zoo), hasRun);
    warmUp(config);
    Mirror mirror = new Mirror(zoo);
    Agent agent = new Agent(config, zoo, mirror, state);
    agent.start();
    Candidate candidate = new Candidate(config, zoo, mirror, agent);
    // A slow ensemble must hold up no duty.
    Threads.named("rehearsal").newThread(() -> Mandate.rehearse(zoo)).start();
    StoreAlarm.start(config, zoo);
    WebServer.start(config, zoo, mirror, agent);
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(
                () -> {
                  LOG.info("stopping; MySQL stays as it is");
                  candidate.close();
                  agent.close();
                  mirror.close();
                  zoo.close();
                }));
    LOG.info("{} of {} is running", config.node(), config.cluster());
    new CountDownLatch(1).await();
  }

  private static void warmUp(HostConfig config) throws InterruptedException {
    for (int i = 0; i < REHEARSALS; i++) {
      Rehearsal.play();
    }
    try (Line line = new Line("warm-up", Endpoint.of(config, config.member()))) {
      line.run(LOGIN_MILLIS, WarmUp::run);
    } catch (SQLException expected) {
      LOG.debug("warmed up: {}", Errors.explain(Endpoint.of(config, config.member()), expected));
    }
  }

  private static void checkLogin(HostConfig config, boolean hasRun) throws InterruptedException {
    try (Line line = new Line("login", Endpoint.of(config, config.member()))) {
      try {
        line.run(hasRun ? LOGIN_MILLIS : FIRST_LOGIN_MILLIS, Session::ping);
      } catch (SQLException error) {
        if (Errors.isDenied(error) || !hasRun) {
          throw Errors.failure(line.endpoint(), error);
        }
        LOG.warn("{}", Errors.explain(line.endpoint(), error));
      }
    }
  }

  /** Brings the host's own description up to date. Only {@code init} adds a member. */
  private static void enrol(HostConfig config, ClusterStore store, boolean hasRun)
      throws InterruptedException {
    View view = null;
    for (boolean first = true; view == null; first = false) {
      try {
        view = store.read();
      } catch (Failure failure) {
        if (!hasRun || failure.status() == Failure.USAGE) {
          throw failure;
        }
        if (first) {
          LOG.warn("{}; waiting for it", failure.getMessage());
        }
        Thread.sleep(RETRY_MILLIS);
      }
    }
    Member known = view.members().get(config.node());
    if (view.record() == null && hasRun) {
      LOG.warn(
          "ZooKeeper has no record of {}; run 'baton init' on each host, the primary first",
          config.cluster());
    } else if (known == null) {
      throw Failure.usage(
          config.node()
              + " is no member of "
              + config.cluster()
              + "; check node and cluster, or run 'baton init' here");
    } else if (!known.address().equals(config.member().address())) {
      throw Failure.usage(
          config.node()
              + " is the member at "
              + known.address()
              + "; check node, or run 'baton init' here to move it");
    } else if (!known.equals(Adoption.describe(config, known.upstream()))) {
      store.join(Adoption.describe(config, known.upstream()));
    }
    store.keyring(config).declare(config.node());
  }
}
