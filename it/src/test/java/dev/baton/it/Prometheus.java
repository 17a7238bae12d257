package dev.baton.it;

import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Processes;
import dev.baton.orchestrator.sandbox.Site;
import dev.baton.orchestrator.sandbox.Unchecked;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A real Prometheus that scrapes the daemons every second, with the shipped rules. */
final class Prometheus implements AutoCloseable {
  static final Path RULES = Path.of("../packaging/prometheus/baton.rules.yml").toAbsolutePath();

  private final String address = Site.loopback("prometheus").endpoint();
  private final Process process;

  Prometheus(Path directory, List<Host> hosts) {
    String config =
        """
        global: {scrape_interval: 1s, evaluation_interval: 1s}
        rule_files: ['%s']
        scrape_configs: [{job_name: baton, static_configs: [{targets: %s}]}]
        """
            .formatted(
                RULES, Status.JSON.writeValueAsString(hosts.stream().map(Host::http).toList()));
    Path file = Unchecked.get(() -> Files.writeString(directory.resolve("prometheus.yml"), config));
    process =
        Processes.start(
            new ProcessBuilder(
                "prometheus",
                "--config.file=" + file,
                "--storage.tsdb.path=" + directory.resolve("prometheus"),
                "--web.listen-address=" + address),
            directory.resolve("prometheus.log"));
  }

  /** The value of each series; none while it starts. */
  List<String> query(String expression) {
    String query = URLEncoder.encode(expression, StandardCharsets.UTF_8);
    Web.Answer answer = Web.send("GET", "http://" + address + "/api/v1/query?query=" + query, "");
    return answer.status() != 200
        ? List.of()
        : answer
            .json()
            .at("/data/result")
            .valueStream()
            .map(series -> series.at("/value/1").asString())
            .toList();
  }

  @Override
  public void close() {
    Processes.kill(process);
  }
}
