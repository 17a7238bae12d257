package dev.baton.orchestrator.leader;

import dev.baton.agent.Signal;
import dev.baton.agent.Threads;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.store.ClusterStore;
import dev.baton.agent.store.Mandate;
import dev.baton.agent.store.Mirror;
import dev.baton.agent.store.View;
import dev.baton.agent.store.Zoo;
import dev.baton.orchestrator.routing.Dispatcher;
import dev.baton.policies.leader.Decision;
import dev.baton.policies.leader.Leadership;
import dev.baton.policies.leader.Reason;
import dev.baton.policies.leader.World;
import dev.baton.policies.observed.Heard;
import dev.baton.policies.observed.Report;
import dev.baton.policies.observed.Sight;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.RecordMark;
import dev.baton.policies.value.NodeName;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One leadership: observe, decide, record, act, until it is lost or given up. */
final class Tenure implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Tenure.class);

  /** Events drive the loop; the tick only lets time-outs come due. */
  private static final long BUSY_TICK_MILLIS = 25;

  private static final long IDLE_TICK_MILLIS = 500;
  private static final int HISTORY_KEPT = 500;

  private final HostConfig config;
  private final Zoo zoo;
  private final Mirror mirror;
  private final Mirror agents;
  private final Supplier<RecordMark> seen;
  private final Signal wake;
  private final Mandate mandate;
  private final Servers servers;
  private final Dispatcher dispatcher;

  /** Turns the monotonic clock into epoch milliseconds, once, so that time never steps. */
  private final long offset = System.currentTimeMillis() - Threads.uptime();

  private final long since = now();
  private final List<Reason> unsaid = new ArrayList<>();
  private String lastSaid = "";

  Tenure(
      HostConfig config,
      Zoo zoo,
      Mirror mirror,
      Mirror agents,
      Supplier<RecordMark> seen,
      Signal wake) {
    this.agents = agents;
    this.config = config;
    this.zoo = zoo;
    this.mirror = mirror;
    this.seen = seen;
    this.wake = wake;
    this.mandate = new Mandate(zoo);
    this.servers = new Servers(config, mandate, wake, this::now);
    this.dispatcher = new Dispatcher(config, mandate::prove, wake);
  }

  private long now() {
    return Threads.uptime() + offset;
  }

  /** True if it ended by choice. A {@link Failure} ends it when a record write is not certain. */
  boolean run(BooleanSupplier elected) throws InterruptedException {
    LOG.info("{} leads, in epoch {}", config.node(), mandate.record().epoch());
    while (elected.getAsBoolean() && !mandate.isOvertaken(mirror.view())) {
      World world = observe();
      dispatcher.attend(world);
      Decision decision = Leadership.decide(world);
      if (decision instanceof Decision.Amend amend) {
        mandate.amend(amend.next(), amend.ended());
        unsaid.add(decision.reason());
        if (amend.ended() != null) {
          new ClusterStore(zoo).pruneHistory(HISTORY_KEPT);
        }
      } else if (decision instanceof Decision.Act act) {
        servers.send(world, act);
        unsaid.add(decision.reason());
        speak();
        boolean idle = act.reason().kind() == Reason.Kind.IDLE;
        // The extra tick lets readings that are due at about the same time share one wake-up.
        wake.await(BUSY_TICK_MILLIS + (idle ? Math.min(act.dueMillis(), IDLE_TICK_MILLIS) : 0));
      } else {
        unsaid.add(decision.reason());
        return true;
      }
    }
    return false;
  }

  private World observe() {
    View view = mirror.view();
    Map<NodeName, Heard> reports = agents.view().reports(offset);
    ClusterRecord record = mandate.record();
    if (seen.get().isAfter(record.mark())) {
      // This host's own memory counts even before its first report has come back.
      reports.put(
          config.node(),
          new Heard(
              new Report(
                  null, null, null, seen.get(), Sight.UNSURE, null, false, false, "", List.of()),
              now()));
    }
    return new World(
        record,
        view.members(),
        view.settings(),
        view.pause(),
        reports,
        view.requests(),
        servers.collect(),
        config.node(),
        Set.copyOf(view.contenders()),
        since,
        now());
  }

  /** Logged late, so that the orders which follow a write do not wait for the log. */
  private void speak() {
    unsaid.forEach(this::say);
    unsaid.clear();
  }

  private void say(Reason reason) {
    // Figures change from one cycle to the next, while the reason stays.
    String gist =
        reason.kind() == Reason.Kind.BLOCKED
            ? reason.text().replaceAll("[\\d.]+ m?s", "")
            : reason.text();
    if (gist.equals(lastSaid)) {
      return;
    }
    switch (reason.kind()) {
      case BLOCKED -> LOG.warn("{}", reason.text());
      case WORKING -> LOG.info("{}", reason.text());
      case IDLE, WAITING -> LOG.debug("{}", reason.text());
    }
    lastSaid = gist;
  }

  @Override
  public void close() {
    dispatcher.close();
    servers.close();
    speak();
  }
}
