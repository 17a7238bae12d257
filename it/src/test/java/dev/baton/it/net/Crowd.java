package dev.baton.it.net;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import dev.baton.agent.Failure;
import dev.baton.agent.Signal;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.store.ClusterStore;
import dev.baton.agent.store.Election;
import dev.baton.agent.store.Mirror;
import dev.baton.agent.store.View;
import dev.baton.agent.store.Zoo;
import dev.baton.orchestrator.sandbox.Sandbox;
import dev.baton.orchestrator.sandbox.Waiting;
import dev.baton.policies.observed.Report;
import dev.baton.policies.recorded.Member;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.LoggerFactory;

/**
 * A process that gives an ensemble the load of many idle clusters. Each simulated agent has its own
 * session, mirror and place in an election, and repeats a real agent's report once a second.
 *
 * <p>Arguments: a real host's file, the numbers of the first and last cluster, and a file whose
 * appearance starts the reports.
 */
final class Crowd {
  static final String READY = "gathered";
  static final String RATE = " reports a second";
  private static final AtomicLong REPORTS = new AtomicLong();

  private Crowd() {}

  public static void main(String[] arguments) throws Exception {
    ((LoggerContext) LoggerFactory.getILoggerFactory()).getLogger("ROOT").setLevel(Level.ERROR);
    Path model = Path.of(arguments[0]);
    View real = new ClusterStore(new Zoo(HostConfig.read(model))).read();
    ScheduledExecutorService clock = Executors.newScheduledThreadPool(64);
    List<Runnable> agents = new ArrayList<>();
    for (int number = Integer.parseInt(arguments[1]);
        number <= Integer.parseInt(arguments[2]);
        number++) {
      Path file = Files.createTempFile(model.getParent(), "crowd", ".yml");
      Files.writeString(
          file,
          Files.readString(model)
              .replace("cluster: " + Sandbox.CLUSTER, "cluster: crowd" + number)
              // One process has all the sessions, and a pause of it must not end them.
              .replace("zookeeper:\n", "zookeeper:\n  session_timeout: 30s\n"));
      HostConfig config = HostConfig.read(file);
      for (Member member : real.members().values()) {
        Zoo zoo = new Zoo(config);
        ClusterStore store = new ClusterStore(zoo);
        View seen = store.read();
        if (seen.record() == null) {
          store.adopt(real.record(), seen);
        }
        store.join(member);
        Mirror mirror = new Mirror(zoo);
        Election election = new Election(zoo, member.name(), new Signal());
        if (seen.record() == null) {
          // The first stands for the leader.
          Mirror unused = Mirror.ofReports(zoo);
        }
        Report report = real.reports(0).get(member.name()).report();
        agents.add(() -> round(store, mirror, election, member, report));
      }
    }
    System.out.println(READY);
    Waiting.until("the others have gathered", () -> Files.exists(Path.of(arguments[3])));
    for (Runnable agent : agents) {
      Future<?> unused =
          clock.scheduleWithFixedDelay(
              agent, ThreadLocalRandom.current().nextLong(1_000), 1_000, TimeUnit.MILLISECONDS);
    }
    while (true) {
      REPORTS.set(0);
      Thread.sleep(5_000);
      System.out.println(REPORTS.get() / 5 + RATE);
    }
  }

  private static void round(
      ClusterStore store, Mirror mirror, Election election, Member member, Report report) {
    try {
      store.publish(member.name(), report);
      if (REPORTS.incrementAndGet() % 5 == 0) {
        // For the dashboard's chart of the replicas' lag.
        store.readReports(mirror.view().members().keySet().stream().skip(1).toList());
      }
      if (!election.isSeenIn(mirror.view())) {
        System.out.println(
            member.name() + " has lost its place among " + mirror.view().contenders());
      }
    } catch (Failure lost) {
      System.out.println(lost.getMessage());
    }
  }
}
