package dev.baton.orchestrator;

import dev.baton.agent.Failure;
import dev.baton.agent.Threads;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.mysql.Endpoint;
import dev.baton.agent.mysql.Errors;
import dev.baton.agent.mysql.Glances;
import dev.baton.agent.mysql.Line;
import dev.baton.agent.store.ClusterStore;
import dev.baton.agent.store.Upkeep;
import dev.baton.agent.store.Upkeep.Sighting;
import dev.baton.agent.store.View;
import dev.baton.agent.store.Zoo;
import dev.baton.policies.command.Answer;
import dev.baton.policies.leader.Foresight;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.value.NodeName;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * {@code daemon --observe}: logs what Baton would do. It only reads MySQL, stands for no election,
 * and leaves nothing in ZooKeeper but its own sighting, which goes with its session.
 */
public final class Observer {
  private static final Logger LOG = LoggerFactory.getLogger(Observer.class);
  private static final long ROUND_MILLIS = 500;
  private static final long READ_MILLIS = 2_000;

  private final HostConfig config;
  private final ClusterStore store;
  private final Line own;
  private final Map<Member, Line> others = new HashMap<>();
  private final Foresight foresight = new Foresight();
  private List<String> said = List.of();

  private Observer(HostConfig config, ClusterStore store, Line own) {
    this.config = config;
    this.store = store;
    this.own = own;
  }

  /** Runs until the process is told to stop. Before {@code init}, only {@code admin} can log in. */
  public static void run(HostConfig config, @Nullable Endpoint admin) throws InterruptedException {
    try (Zoo zoo = new Zoo(config);
        Line own =
            new Line("observer", admin != null ? admin : Endpoint.of(config, config.member()))) {
      try {
        own.run(READ_MILLIS * 2, Glances::read);
      } catch (SQLException error) {
        throw Errors.isDenied(error)
            ? Failure.usage(Errors.explain(own.endpoint(), error) + ", or add --admin-user")
            : Errors.failure(own.endpoint(), error);
      }
      Observer observer = new Observer(config, new ClusterStore(zoo), own);
      List<String> first = observer.look();
      LOG.info("{} observes {}, and changes nothing", config.node(), config.cluster());
      observer.say(first);
      // Else a successor would find this one's sighting in its place, until the session expired.
      Runtime.getRuntime().addShutdownHook(new Thread(zoo::close));
      Threads.repeat("observer", observer::round).join();
    }
  }

  private void round() throws InterruptedException {
    Thread.sleep(ROUND_MILLIS);
    try {
      say(look());
    } catch (Failure failure) {
      say(List.of("Baton would wait: " + failure.getMessage()));
    }
  }

  private List<String> look() {
    Answer mine = read(own).join();
    View view = store.read();
    Map<Member, CompletableFuture<Answer>> readings = new HashMap<>();
    Map<NodeName, Member> unobserved = new HashMap<>(view.members());
    for (Sighting sighting :
        new Upkeep(store)
            .exchange(new Sighting(config.member(), mine.snapshot(), mine.failure()))) {
      readings.put(
          sighting.member(),
          CompletableFuture.completedFuture(
              new Answer(sighting.snapshot(), sighting.trouble(), null)));
      unobserved.remove(sighting.member().name());
    }
    for (Member member : unobserved.values()) {
      readings.put(
          member,
          read(
              others.computeIfAbsent(
                  member, other -> new Line("observer", Endpoint.of(config, other)))));
    }
    Map<Member, Answer> answers = new HashMap<>();
    readings.forEach((member, reading) -> answers.put(member, reading.join()));
    return foresight.see(answers, view.settings(), Threads.uptime());
  }

  private static CompletableFuture<Answer> read(Line line) {
    return line.submit(READ_MILLIS, session -> Answer.done(Glances.read(session)))
        .exceptionally(error -> Answer.unknown(Errors.explain(line.endpoint(), error)));
  }

  private void say(List<String> lines) {
    lines.stream().filter(line -> !said.contains(line)).forEach(line -> LOG.info("{}", line));
    said = lines;
  }
}
