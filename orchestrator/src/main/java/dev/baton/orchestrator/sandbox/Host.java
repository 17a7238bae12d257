package dev.baton.orchestrator.sandbox;

import dev.baton.agent.Failure;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.api.Dump;
import org.snakeyaml.engine.v2.api.DumpSettings;
import org.snakeyaml.engine.v2.common.FlowStyle;

/** One machine of a sandbox: a mysqld, and Baton as a user runs it there. */
public final class Host {
  private static final DumpSettings YAML =
      DumpSettings.builder().setDefaultFlowStyle(FlowStyle.BLOCK).build();

  private final Site site;
  private final Path directory;
  private final Mysqld mysqld;
  private final Map<String, Object> topLevel = new TreeMap<>();
  private final Map<String, Map<String, Object>> sections = new TreeMap<>();
  private final Map<String, String> environment = new HashMap<>();
  private @Nullable Process daemon;

  Host(Site site, Path directory, MysqlRelease release, int serverId) {
    this.site = site;
    this.directory = Unchecked.get(() -> Files.createDirectories(directory));
    this.mysqld = new Mysqld(site, directory, release, serverId);
    export("BATON_CONFIG", configFile().toString());
    export("BATON_ADMIN_PASSWORD", "");
    configure("node", site.name());
    configure("state_dir", directory.resolve("state").toString());
    configure("mysql.host", site.address());
    configure("mysql.port", site.port());
    configure("mysql.socket", mysqld.socket().toString());
    configure("mysql.option_file", mysqld.optionFile().toString());
    configure("mysql.user", "baton");
    configure("http.listen", Site.loopback(site.name()).endpoint());
  }

  public String name() {
    return site.name();
  }

  public Site site() {
    return site;
  }

  public Mysqld mysqld() {
    return mysqld;
  }

  public Path configFile() {
    return directory.resolve("baton.yml");
  }

  /** Where its daemon serves HTTP, as {@code address:port}. */
  public String http() {
    return String.valueOf(sections.getOrDefault("http", Map.of()).get("listen"));
  }

  public Path daemonLog() {
    return directory.resolve("baton.log");
  }

  /** Sets a key of its file, such as {@code zookeeper.connect}. */
  public void configure(String key, Object value) {
    int dot = key.indexOf('.');
    Map<String, Object> section =
        dot < 0
            ? topLevel
            : sections.computeIfAbsent(key.substring(0, dot), name -> new TreeMap<>());
    section.put(key.substring(dot + 1), value);
    Map<String, Object> file = new LinkedHashMap<>(topLevel);
    file.putAll(sections);
    Unchecked.run(
        () ->
            Files.setPosixFilePermissions(
                Files.writeString(configFile(), new Dump(YAML).dumpToString(file)),
                PosixFilePermissions.fromString("rw-------")));
  }

  /** Sets an environment variable for Baton on this host. */
  public void export(String name, String value) {
    environment.put(name, value);
  }

  /** A Baton command on this host, with its file and root's password, not yet started. */
  public ProcessBuilder command(String... arguments) {
    String launcher = System.getProperty("baton.launcher");
    if (launcher == null) {
      throw Failure.usage("the sandbox runs Baton through its launcher; start it with ./baton");
    }
    ProcessBuilder command =
        site.command(Stream.concat(Stream.of(launcher), Stream.of(arguments)).toList());
    command.environment().putAll(environment);
    return command;
  }

  /** Runs a Baton command and notes it in this host's commands.log. */
  public Processes.Result baton(String... arguments) {
    Instant began = Instant.now();
    Processes.Result result = Processes.run(command(arguments));
    String note =
        "%s baton %s%n%s%s%s exit %d%n%n"
            .formatted(
                began,
                String.join(" ", arguments),
                result.err(),
                result.out(),
                Instant.now(),
                result.status());
    Unchecked.run(
        () ->
            Files.writeString(
                directory.resolve("commands.log"),
                note,
                StandardOpenOption.CREATE,
                StandardOpenOption.APPEND));
    return result;
  }

  /** Runs a Baton command that must succeed, and gives its output. */
  public String run(String... arguments) {
    Processes.Result result = baton(arguments);
    if (result.status() != 0) {
      throw Failure.failed(
          "'baton %s' failed on %s: %s"
              .formatted(
                  String.join(" ", arguments), name(), (result.err() + result.out()).strip()));
    }
    return result.out();
  }

  public void init() {
    run("init", "--admin-user", "root", "--yes");
  }

  public void startDaemon() {
    daemon = Processes.start(command("daemon"), daemonLog());
  }

  public ProcessHandle daemon() {
    return Objects.requireNonNull(daemon).toHandle();
  }

  public boolean daemonIsRunning() {
    return daemon != null && daemon.isAlive();
  }

  /** Sends the daemon a signal by its name, such as STOP or CONT. */
  public void signalDaemon(String name) {
    Processes.signal(Objects.requireNonNull(daemon), name);
  }

  public void stopDaemon() {
    signalDaemon("TERM");
    Waiting.until("the daemon of " + name() + " has stopped", () -> !daemonIsRunning());
  }

  public void killDaemon() {
    if (daemon != null) {
      Processes.kill(daemon);
    }
  }

  /** Kills the daemon first, so that it cannot report what happens to mysqld. */
  public void kill() {
    killDaemon();
    mysqld.kill();
  }

  @Override
  public String toString() {
    return name();
  }
}
