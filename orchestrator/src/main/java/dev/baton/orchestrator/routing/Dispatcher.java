package dev.baton.orchestrator.routing;

import dev.baton.agent.Failure;
import dev.baton.agent.Signal;
import dev.baton.agent.Threads;
import dev.baton.agent.config.HostConfig;
import dev.baton.policies.command.Route;
import dev.baton.policies.leader.Alerts;
import dev.baton.policies.leader.Chores;
import dev.baton.policies.leader.World;
import dev.baton.policies.observed.Outside;
import dev.baton.policies.recorded.Chore;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One leadership's hands outside MySQL. Each act is preceded by a proof of the epoch. */
public final class Dispatcher implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Dispatcher.class);
  private static final long ASSESS_MILLIS = 1_000;

  private final HostConfig config;
  private final Set<Chore.Kind> configured;
  private final Runnable proveEpoch;
  private final Signal wake;
  private final List<Pusher> pushers;
  private final Map<Chore, FutureTask<String>> tasks = new HashMap<>();
  private @Nullable Hook lastHook;
  private long assessedAt;

  public Dispatcher(HostConfig config, Runnable proveEpoch, Signal wake) {
    this.config = config;
    this.configured = Set.copyOf(config.traffic().chores());
    this.proveEpoch = proveEpoch;
    this.wake = wake;
    this.pushers =
        config.traffic().proxies().stream()
            .map(api -> new Pusher(new Haproxy(api, config.traffic().backend()), proveEpoch, wake))
            .toList();
  }

  /**
   * Notes what has ended, and starts what the record has made due. A {@link Failure} says that the
   * epoch could not be proved.
   */
  public void attend(World world) throws InterruptedException {
    Outside outside = world.observations().outside();
    if (configured.isEmpty() && world.record().agenda().due().isEmpty()) {
      return;
    }
    outside.configure(configured);
    Route route = Chores.route(world);
    pushers.forEach(pusher -> pusher.want(route));
    outside.forgetAllBut(world.record().agenda().due());
    collect(outside, route);
    for (Chore chore : Chores.toStart(world)) {
      start(world, chore);
    }
    if (configured.contains(Chore.Kind.ALERT)
        && world.now() - assessedAt >= ASSESS_MILLIS
        && !Alerts.mustWait(world)) {
      assessedAt = world.now();
      outside.noteTrouble(Alerts.news(world), world.now());
    }
  }

  private void collect(Outside outside, @Nullable Route route) throws InterruptedException {
    for (Chore chore : List.copyOf(outside.running())) {
      FutureTask<String> task = tasks.get(chore);
      if (task == null) {
        collectPush(outside, chore, route);
      } else if (task.isDone()) {
        tasks.remove(chore);
        String failure = result(task);
        outside.ended(chore, failure);
        if (!failure.isEmpty()) {
          LOG.warn("{}: {}", Chores.name(chore), failure);
        }
      }
    }
  }

  /** The chore is the first attempt at each proxy. The pushers go on after it. */
  private void collectPush(Outside outside, Chore chore, @Nullable Route route) {
    List<Pusher.Outcome> outcomes = pushers.stream().map(Pusher::outcome).toList();
    if (outcomes.stream().allMatch(outcome -> outcome.term() >= chore.term())) {
      outside.ended(
          chore,
          outcomes.stream()
              .map(Pusher.Outcome::failure)
              .filter(failure -> !failure.isEmpty())
              .collect(Collectors.joining("; ")));
    } else if (route == null) {
      outside.running().remove(chore);
    }
  }

  private static String result(FutureTask<String> task) throws InterruptedException {
    try {
      return task.get();
    } catch (ExecutionException failed) {
      if (failed.getCause() instanceof Failure deposed) {
        throw deposed;
      }
      return Failure.rootCause(failed);
    }
  }

  private void start(World world, Chore chore) {
    Outside outside = world.observations().outside();
    outside.started(chore);
    if (!configured.contains(chore.kind())) {
      outside.ended(chore, "it is missing from the file of " + config.node() + ", which now leads");
    } else if (chore.kind() == Chore.Kind.ROUTE) {
      wake.raise();
    } else if (chore.kind() == Chore.Kind.ALERT) {
      launch(chore, () -> new Webhook(config).send(chore, proveEpoch));
    } else {
      Hook hook = new Hook(config, world, chore);
      lastHook = hook;
      launch(
          chore,
          () -> {
            proveEpoch.run();
            return hook.run();
          });
    }
  }

  private void launch(Chore chore, Callable<String> work) {
    FutureTask<String> task = new FutureTask<>(work);
    tasks.put(chore, task);
    Runnable body =
        () -> {
          task.run();
          wake.raise();
        };
    Threads.named("chore").newThread(body).start();
  }

  /** The next leader repeats whatever this cuts short. */
  @Override
  public void close() {
    pushers.forEach(Pusher::close);
    tasks.values().forEach(task -> task.cancel(true));
    if (lastHook != null) {
      lastHook.kill();
    }
  }
}
