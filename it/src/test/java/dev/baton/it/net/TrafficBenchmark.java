package dev.baton.it.net;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.it.Proxy;
import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Site;
import dev.baton.orchestrator.sandbox.Waiting;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

/**
 * How soon after a new primary opens sysbench writes again, through HAProxy and through the virtual
 * IP at once. The opening is the time at which mysqld itself says that {@code read_only} was set.
 */
class TrafficBenchmark extends Scenarios {
  private static final int ROUNDS = Integer.getInteger("traffic.rounds", 10);
  private static final String OPENED =
      "SELECT UNIX_TIMESTAMP(set_time) FROM performance_schema.variables_info"
          + " WHERE variable_name = 'read_only'";

  private final Map<String, List<Double>> figures = new TreeMap<>();
  private String virtualIp;
  private String api;

  @Override
  Lab newLab() {
    Lab made = new Lab(3);
    virtualIp = made.addVirtualIp();
    api = made.network.clientAddress() + ":" + Site.freePort();
    for (Host host : made.hosts()) {
      host.configure("haproxy.runtime_api", api);
      host.configure("http.listen", host.site().address() + ":7306");
    }
    return made;
  }

  @Test
  void measure() {
    primary.mysqld().execute(Sysbench.TABLE);
    try (Proxy proxy =
            new Proxy(lab.hosts(), lab.network.clientAddress(), api, UnaryOperator.identity());
        Sysbench proxied = new Sysbench("HAProxy", 1, proxy.writes(), lab);
        Sysbench direct = new Sysbench("virtual IP", 2, virtualIp + ":3306", lab)) {
      List<Sysbench> clients = List.of(proxied, direct);
      for (int round = 0; round < 2 * ROUNDS; round++) {
        promote(round % 2 == 0 ? "switchover" : "crash", clients);
      }
      System.out.println("The logs are in " + lab.keepLogs());
      figures.forEach(TrafficBenchmark::print);
      for (Sysbench client : clients) {
        List<String> acknowledged = client.stop();
        assertThat(acknowledged).isNotEmpty();
        int total = acknowledged.size();
        acknowledged.removeAll(
            new HashSet<>(baton.primary().mysqld().column("SELECT id FROM shop.sysbench")));
        System.out.printf("%s: %d acknowledged, %d lost%n", client, total, acknowledged.size());
        assertThat(acknowledged).as("lost through %s", client).isEmpty();
      }
    }
  }

  private void promote(String event, List<Sysbench> clients) {
    noteRoles();
    clients.forEach(client -> client.awaitAllWritingSince(System.currentTimeMillis() * 1_000));
    if (event.equals("crash")) {
      primary.mysqld().kill();
    } else {
      baton.askForSwitchover(replicas.get((int) (term / 2 % 2)));
    }
    // Watching the servers or reading the clients' files now would take processor time from them.
    Waiting.until("a new term", () -> baton.term() > term);
    Lab.sleep(1_000);
    Host successor = awaitSuccessor();
    long opened = new BigDecimal(successor.mysqld().value(OPENED)).movePointRight(6).longValue();
    lab.note(successor + " opened at " + Instant.EPOCH.plus(opened, ChronoUnit.MICROS));
    for (Sysbench client : clients) {
      List<Long> resumed = client.awaitAllWritingSince(opened);
      note(client + ", " + event + ", first write", resumed.get(0) - opened);
      note(client + ", " + event + ", every thread", resumed.get(resumed.size() - 1) - opened);
    }
    note("no routing, " + event + ", first write", firstDirectWrite(successor, opened) - opened);
    lab.recover();
  }

  /** The ledger's clients try every server, so they show how soon a commit can complete at all. */
  private long firstDirectWrite(Host server, long since) {
    long offset =
        ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now()) - System.nanoTime() / 1_000;
    return lab.ledger().acknowledgements().all().stream()
        .filter(ack -> ack.server().equals(server.name()))
        .mapToLong(ack -> ack.ackedAt() / 1_000 + offset)
        .filter(at -> at > since)
        .min()
        .orElseThrow();
  }

  private void note(String what, long micros) {
    lab.note(what + ": " + micros + " us");
    figures.computeIfAbsent(what, unused -> new ArrayList<>()).add(micros / 1_000.0);
  }

  private static void print(String what, List<Double> millis) {
    System.out.printf(
        Locale.ROOT,
        "%s: median %.0f ms, worst %.0f ms, of %s%n",
        what,
        Outage.median(millis.stream().mapToDouble(each -> each)),
        Collections.max(millis),
        millis.stream().map(Math::round).toList());
  }
}
