package dev.baton.it.net;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Processes;
import dev.baton.orchestrator.sandbox.Sandbox;
import dev.baton.orchestrator.sandbox.Site;
import dev.baton.orchestrator.sandbox.Unchecked;
import dev.baton.orchestrator.sandbox.Waiting;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import tools.jackson.databind.json.JsonMapper;

/** The orchestrator binary that $ORCHESTRATOR names, with each poll and time-out at one second. */
final class Orchestrator implements Contender {
  private static final String PROGRAM = System.getenv("ORCHESTRATOR");

  /** It recovers nothing during its first three polls. */
  private static final long WARM_UP_MILLIS = 6_000;

  private String listen;

  static boolean canRun() {
    return PROGRAM != null;
  }

  @Override
  public void start(Arena arena) {
    Site site = arena.addManagerHost();
    listen = site.address() + ":3000";
    arena.addOptions(
        "loose-default-authentication-plugin=mysql_native_password", "replica-net-timeout=1");
    arena.replicateLosslessly();
    Map<String, Object> settings = new TreeMap<>();
    Stream.of(
            "InstancePollSeconds", "MySQLConnectTimeoutSeconds", "MySQLDiscoveryReadTimeoutSeconds")
        .forEach(key -> settings.put(key, 1));
    Stream.of("DiscoverByShowSlaveHosts", "DelayMasterPromotionIfSQLThreadNotUpToDate")
        .forEach(key -> settings.put(key, true));
    settings.putAll(
        Map.of(
            "BackendDB",
            "sqlite",
            "SQLite3DataFile",
            ":memory:",
            "ListenAddress",
            listen,
            "HostnameResolveMethod",
            "none",
            "MySQLHostnameResolveMethod",
            "@@report_host",
            "MySQLTopologyUser",
            Sandbox.ADMINISTRATOR,
            "MySQLTopologyPassword",
            arena.sandbox.secret(),
            "RecoverMasterClusterFilters",
            List.of("*")));
    Path file = arena.file("orchestrator.json");
    JsonMapper.shared().writeValue(file, settings);
    Unchecked.run(() -> Files.createDirectories(arena.file("resources/templates")));
    arena.start(
        site.command(List.of(PROGRAM, "-config", file.toString(), "http"))
            .directory(arena.sandbox.directory().toFile()),
        "orchestrator.log");
    arena
        .hosts()
        .forEach(
            host ->
                Waiting.until("orchestrator knows " + host, () -> ask("discover/" + path(host))));
    Lab.sleep(WARM_UP_MILLIS);
  }

  @Override
  public void switchOver(Host from, Host to) {
    assertThat(ask("graceful-master-takeover-auto/" + path(from) + "/" + path(to)))
        .as("the takeover")
        .isTrue();
  }

  private static String path(Host host) {
    return host.site().address() + "/" + host.site().port();
  }

  private boolean ask(String path) {
    return Processes.run(
                new ProcessBuilder(
                    "curl",
                    "--silent",
                    "--fail",
                    "--noproxy",
                    "*",
                    "http://" + listen + "/api/" + path))
            .status()
        == 0;
  }
}
