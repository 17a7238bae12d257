package dev.baton.orchestrator;

import dev.baton.agent.Failure;
import dev.baton.agent.Signal;
import dev.baton.agent.Threads;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.store.ClusterStore;
import dev.baton.policies.leader.Requests;
import dev.baton.policies.leader.World;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.HistoryEntry;
import dev.baton.policies.recorded.Operation;
import dev.baton.policies.recorded.Operation.Step;
import dev.baton.policies.recorded.Replay;
import dev.baton.policies.recorded.Request;
import dev.baton.policies.value.Durations;
import dev.baton.policies.value.Spelling;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;

/** Takes a request to the leader, and follows it through the record. */
public final class Errand {
  private static final long TAKE_MILLIS = 20_000;
  private static final long QUIET_MILLIS = 10_000;

  /** Following every step would take processor time from the pause itself. */
  private static final long FOLLOW_MILLIS = 150;

  private final HostConfig config;
  private final ClusterStore store;
  private final Consumer<String> progress;

  public Errand(HostConfig config, ClusterStore store, Consumer<String> progress) {
    this.config = config;
    this.store = store;
    this.progress = progress;
  }

  /** Gives the entry of any outcome; {@link #requireDone} judges it. */
  public HistoryEntry run(Request request) throws InterruptedException {
    long ticket = store.submit(request);
    try {
      return follow(ticket, request);
    } finally {
      // A daemon's session outlives the call, and a request given up must not be taken later.
      store.withdraw(ticket);
    }
  }

  public static HistoryEntry requireDone(HistoryEntry entry) {
    return switch (entry.outcome()) {
      case DONE -> entry;
      case REFUSED -> throw Failure.refused("refused: " + entry.summary());
      case ABORTED, FAILED ->
          throw Failure.failed(Spelling.of(entry.outcome()) + ": " + entry.summary());
    };
  }

  private HistoryEntry follow(long ticket, Request request) throws InterruptedException {
    Signal changed = new Signal();
    long submitted = Threads.uptime();
    Set<Step> shown = new HashSet<>();
    long lag = -1;
    while (true) {
      ClusterRecord record = store.watchRecord(changed);
      Replay replay = request.to() == null ? null : record.reign().replay(request.to());
      Operation operation = record.operation();
      boolean mine = operation != null && Objects.equals(operation.intent().ticket(), ticket);
      if (operation != null && mine) {
        show(operation.steps(), shown);
        if (operation.phase() == Operation.Phase.CATCH_UP && operation.lagMillis() != lag) {
          lag = operation.lagMillis();
          progress.accept("the lag is " + Durations.format(lag));
        }
      } else if (replay != null && Objects.equals(replay.intent().ticket(), ticket)) {
        show(replay.steps(), shown);
      } else if (record.tally().lastTicket() >= ticket) {
        HistoryEntry entry = find(ticket);
        show(entry.steps(), shown);
        return entry;
      } else if (Threads.uptime() - submitted > TAKE_MILLIS) {
        throw Failure.failed(
            "the leader has not taken the request; see 'baton status' and the daemons' logs");
      }
      if (changed.await(QUIET_MILLIS)) {
        Thread.sleep(FOLLOW_MILLIS);
      } else if (mine) {
        giveUpIfStuck(Overview.read(config, store), request);
      }
    }
  }

  /** A long drain is worth waiting for; a missing server or leader is for the operator to mend. */
  private void giveUpIfStuck(Overview overview, Request request) {
    World world = overview.world();
    Operation operation = world.record().operation();
    if (operation == null) {
      return;
    }
    List<String> blockers =
        switch (operation.phase()) {
          case FENCE -> Requests.preview(world, request).blockers();
          case OPEN, ABORT ->
              world.snapshot(world.primary()) == null
                  ? List.of(world.primary() + " is out of reach")
                  : List.of();
          default -> List.of();
        };
    if (overview.leader() == null || !blockers.isEmpty()) {
      throw Failure.failed(
          "the operation is waiting and will go on by itself: "
              + (blockers.isEmpty() ? "no daemon leads" : String.join("; ", blockers)));
    }
    progress.accept("still under way: " + operation.step().note());
  }

  private void show(List<Step> steps, Set<Step> shown) {
    steps.stream().filter(shown::add).forEach(step -> progress.accept(step.note()));
  }

  private HistoryEntry find(long ticket) {
    return store.historyIds().stream()
        .limit(100)
        .flatMap(id -> store.history(id).stream())
        .filter(entry -> Objects.equals(entry.intent().ticket(), ticket))
        .findFirst()
        .orElseThrow(
            () -> Failure.failed("a later request took this one over; see 'baton history'"));
  }
}
