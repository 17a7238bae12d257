package dev.baton.it;

import static dev.baton.it.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.errorprone.annotations.FormatMethod;
import dev.baton.agent.Threads;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.store.ClusterStore;
import dev.baton.agent.store.Zoo;
import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Ledger;
import dev.baton.orchestrator.sandbox.Sandbox;
import dev.baton.orchestrator.sandbox.Session;
import dev.baton.orchestrator.sandbox.Site;
import dev.baton.orchestrator.sandbox.Unchecked;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.recorded.Pause;
import dev.baton.policies.recorded.Request;
import dev.baton.policies.recorded.Settings;
import dev.baton.policies.value.NodeName;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Prints the figures of the HTTP port, and takes the README's screenshot. Run by name only. */
class WebBenchmark {
  private Ledger ledger;
  private List<Host> hosts;
  private Host watched;
  private ClusterStore store;

  @Test
  void measure() throws InterruptedException {
    try (Sandbox sandbox = new Sandbox()) {
      Site.loopback(3).forEach(site -> sandbox.add(site, Releases.underTest()));
      Cluster.start(sandbox);
      hosts = sandbox.hosts();
      watched = hosts.get(2);
      checks("idle");
      time("idle: baton status", 11, () -> watched.run("status"));
      ledger = sandbox.startLedger(Cluster.LOAD);
      checks("under load");
      cost();
      try (Zoo zoo = new Zoo(HostConfig.read(watched.configFile()));
          Browser browser = new Browser(sandbox.directory())) {
        store = new ClusterStore(zoo);
        browser.open("http://" + watched.http() + "/#token=" + Web.token(watched));
        picture(browser);
        for (int operations : List.of(50, 500)) {
          fillHistory(operations);
          time(
              operations + " operations: history",
              10,
              () -> Web.api(watched, "history").json().get(0));
          time(operations + " operations: click to result", 3, () -> switchOver(browser));
        }
        reads("3 members", browser, "db3");
        alert(sandbox);
        Thread crowd = addMembers(30);
        reads("30 members", browser, "db30");
        browser.screenshot("dashboard-30");
        crowd.interrupt();
      }
      hosts.forEach(
          host ->
              say(
                  "%s at the end: %.0f MiB",
                  host, metric(host, "resident_memory_bytes") / (1 << 20)));
    }
  }

  private void checks(String when) {
    time(when + ": a file, as the floor", 5_000, () -> check(watched, "/icon.svg"));
    time(when + ": /primary", 5_000, () -> check(hosts.get(0), "/primary"));
    time(when + ": /replica?lag=2s", 5_000, () -> check(watched, "/replica?lag=2s"));
  }

  /** On a new connection, as a load balancer makes it. */
  private static void check(Host host, String path) {
    Unchecked.run(
        () -> {
          try (Socket socket =
              new Socket(
                  InetAddress.getLoopbackAddress(),
                  Integer.parseInt(host.http().replaceFirst(".*:", "")))) {
            socket
                .getOutputStream()
                .write(("GET " + path + " HTTP/1.0\r\n\r\n").getBytes(StandardCharsets.US_ASCII));
            assertThat(new String(socket.getInputStream().readAllBytes(), StandardCharsets.UTF_8))
                .contains(" 200 ");
          }
        });
  }

  /** With both checks once a second. */
  private void cost() throws InterruptedException {
    int seconds = 15;
    List<Double> before = hosts.stream().map(host -> metric(host, "cpu_seconds_total")).toList();
    for (int i = 0; i < seconds; i++) {
      hosts.forEach(host -> List.of("/primary", "/replica").forEach(path -> Web.get(host, path)));
      Thread.sleep(1_000);
    }
    for (Host host : hosts) {
      double used = metric(host, "cpu_seconds_total") - before.get(hosts.indexOf(host));
      say(
          "%s: %.1f%% of a core, %.0f MiB",
          host, 100 * used / seconds, metric(host, "resident_memory_bytes") / (1 << 20));
    }
  }

  private void picture(Browser browser) throws InterruptedException {
    browser.awaitText("#health", "Healthy");
    browser.click("#span option");
    for (Host replica : hosts.subList(1, 3)) {
      try (Session unused = Faults.stallApplier(replica, "orders")) {
        Thread.sleep(replica == watched ? 2_500 : 4_000);
      }
      Thread.sleep(2_000);
    }
    switchOver(browser);
    browser.awaitText("#history", "took over");
    Thread.sleep(3_000);
    browser.screenshot("dashboard");
  }

  private void switchOver(Browser browser) {
    browser.click("#switch");
    browser.awaitText("#plan", "wait until");
    long began = System.nanoTime();
    browser.click("#confirm");
    browser.awaitText("#outcome", "took over");
    browser.click("#close");
    say(
        "writes paused for %d ms",
        ledger.acknowledgements().longestGap(began, System.nanoTime()).toMillis());
  }

  /** The leader refuses each of these, and files it. */
  private void fillHistory(int size) {
    Request outdated = Request.of(Request.Kind.SWITCHOVER, 0, null, Settings.DEFAULTS);
    List<Long> tickets =
        IntStream.range(store.historyIds().size(), size)
            .mapToObj(i -> store.submit(outdated))
            .toList();
    eventually(() -> assertThat(store.historyIds()).hasSize(size));
    tickets.forEach(store::withdraw);
  }

  private void reads(String title, Browser browser, String lastMember) {
    time(title + ": status", 50, () -> Web.api(watched, "status").json().required("nodes"));
    double[] scrapes =
        IntStream.range(0, 5)
            .peek(i -> Unchecked.run(() -> Thread.sleep(600)))
            .mapToDouble(i -> millis(() -> metric(watched, "cpu_seconds_total")))
            .sorted()
            .toArray();
    say("%s: scrape: median %.1f ms", title, scrapes[2]);
    time(
        title + ": page load",
        5,
        () -> {
          browser.open("http://" + watched.http() + "/");
          browser.awaitText("#topology", lastMember);
        });
  }

  private void alert(Sandbox sandbox) {
    Host victim =
        hosts.stream()
            .filter(host -> host != watched && !host.mysqld().isWritable())
            .findAny()
            .orElseThrow();
    try (Prometheus prometheus = new Prometheus(sandbox.directory(), hosts)) {
      eventually(
          () ->
              assertThat(prometheus.query("baton_failover_ready")).containsExactly("1", "1", "1"));
      assertThat(ledger.lostOn(sandbox.host(ledger.awaitWrite()))).isEmpty();
      victim.mysqld().kill();
      String firing = "ALERTS{alertname='BatonCannotFailOver',alertstate='firing'}";
      time(
          "kill to alert",
          1,
          () -> eventually(() -> assertThat(prometheus.query(firing)).isNotEmpty()));
    }
  }

  /**
   * They share one real server and repeat its report, so the leader is told to leave them alone.
   */
  private Thread addMembers(int size) {
    store.pause(new Pause("", null));
    Host model =
        hosts.stream()
            .filter(host -> host.mysqld().isRunning() && !host.mysqld().isWritable())
            .findAny()
            .orElseThrow();
    List<NodeName> extra =
        IntStream.rangeClosed(4, size).mapToObj(n -> new NodeName("db" + n)).toList();
    extra.forEach(
        name ->
            store.join(new Member(name, Site.LOOPBACK, model.site().port(), "", 0, true, null)));
    return Threads.repeat(
        "reports",
        () -> {
          var report = store.read().reports(0).get(new NodeName(model.name())).report();
          extra.forEach(name -> store.publish(name, report));
          Thread.sleep(1_000);
        });
  }

  private static double metric(Host host, String name) {
    String text = Web.get(host, "/metrics").body();
    return Double.parseDouble(
        text.replaceFirst("(?s).*\nprocess_" + name + "\\{[^ ]* (\\S+).*", "$1"));
  }

  private static void time(String title, int runs, Runnable work) {
    double[] millis = DoubleStream.generate(() -> millis(work)).limit(runs).sorted().toArray();
    say("%s: median %.2f ms, p99 %.2f ms", title, millis[runs / 2], millis[runs * 99 / 100]);
  }

  private static double millis(Runnable work) {
    long began = System.nanoTime();
    work.run();
    return (System.nanoTime() - began) / 1e6;
  }

  @FormatMethod
  private static void say(String format, Object... values) {
    System.out.println(format.formatted(values));
  }
}
