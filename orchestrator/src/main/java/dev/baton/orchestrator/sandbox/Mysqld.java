package dev.baton.orchestrator.sandbox;

import dev.baton.agent.Failure;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One real server, small and quick to start, with MySQL's durable defaults. */
public final class Mysqld {
  /** mysqld refuses to run as root unless told to, and ignores the option otherwise. */
  private static final List<String> SMALL =
      List.of(
          "user=" + System.getProperty("user.name"),
          "innodb-buffer-pool-size=64M",
          "innodb-log-buffer-size=8M",
          "loose-innodb-redo-log-capacity=32M",
          "innodb-use-native-aio=OFF",
          "performance-schema-digests-size=100",
          "performance-schema-events-statements-history-long-size=0",
          "loose-performance-schema-error-size=0",
          "loose-mysqlx=OFF");

  private final Site site;
  private final Path directory;
  private final MysqlRelease release;
  private Runner runner;
  private @Nullable ProcessHandle process;

  Mysqld(Site site, Path directory, MysqlRelease release, int serverId) {
    this.site = site;
    this.directory = directory;
    this.release = release;
    this.runner = Runner.of(release);
    Unchecked.run(() -> Files.writeString(optionFile(), "[mysqld]\n"));
    SMALL.forEach(this::addOptions);
    release.options().forEach(this::addOptions);
    addOptions(
        "datadir=\"" + data() + '"',
        "socket=\"" + socket() + '"',
        "pid-file=mysqld.pid",
        "bind-address=" + site.address(),
        "port=" + site.port(),
        "server-id=" + serverId,
        "skip-name-resolve",
        "secure-file-priv=NULL",
        "log-bin=binlog",
        "relay-log=relay",
        "gtid-mode=ON",
        "enforce-gtid-consistency=ON",
        "event-scheduler=ON",
        release.is("5.7") ? "log-slave-updates=ON" : "loose-plugin-load-add=mysql_clone.so");
  }

  public MysqlRelease release() {
    return release;
  }

  public Path data() {
    return directory.resolve("data");
  }

  public Path socket() {
    return directory.resolve("mysql.sock");
  }

  Path optionFile() {
    return directory.resolve("my.cnf");
  }

  /** Before its first start: takes mysqld from elsewhere than the installed release. */
  public void runWith(Runner other) {
    runner = other;
  }

  /** Adds lines to its option file, for the next start. */
  public void addOptions(String... lines) {
    Unchecked.run(() -> Files.write(optionFile(), List.of(lines), StandardOpenOption.APPEND));
  }

  /** Starts it, on blank data the first time, and returns once it answers. */
  public void start() {
    if (!Files.exists(data())) {
      runner.copyBlankData(data(), SMALL);
    }
    Path log = directory.resolve("mysqld.log");
    // --no-defaults would also skip what SET PERSIST wrote.
    ProcessHandle started = runner.start(site, "--defaults-file=" + optionFile(), log);
    process = started;
    Waiting.until(
        site.name() + " answers",
        () -> {
          if (!started.isAlive()) {
            throw Failure.failed("the mysqld of " + site.name() + " did not start; see " + log);
          }
          return Files.exists(socket()) && value("SELECT 1").equals("1");
        });
  }

  public boolean isRunning() {
    return process != null && process.isAlive();
  }

  public void kill() {
    if (process != null) {
      Processes.kill(process);
    }
  }

  /** A clean shutdown. Returns when it is over. */
  public void shutDown() {
    signal("TERM");
    Waiting.until(site.name() + " has shut down", () -> !isRunning());
  }

  public void freeze() {
    signal("STOP");
  }

  public void thaw() {
    signal("CONT");
  }

  private void signal(String name) {
    Processes.signal(Objects.requireNonNull(process), name);
  }

  /** Replaces its data with a donor's, and starts it. */
  public void rebuildFrom(Mysqld donor) {
    Path backup = donor.backUp();
    Directories.delete(backup.resolve("auto.cnf"));
    restore(backup, "mysqld-auto.cnf", "*.pem");
  }

  /**
   * Copies its data while it runs. 5.7 cannot clone, and is frozen meanwhile, as for a snapshot.
   */
  public Path backUp() {
    Path backup = directory.resolve("backup");
    if (release.is("5.7")) {
      freeze();
      Directories.copy(data(), backup);
      thaw();
    } else {
      rows("CLONE LOCAL DATA DIRECTORY = ?", backup.toString());
    }
    return backup;
  }

  /** Kills it, and starts it on a backup and those of its own files that match the globs. */
  public void restore(Path backup, String... globs) {
    kill();
    Unchecked.run(
        () -> {
          try (var kept = Files.newDirectoryStream(data(), "{" + String.join(",", globs) + "}")) {
            for (Path file : kept) {
              Files.copy(
                  file, backup.resolve(file.getFileName()), StandardCopyOption.REPLACE_EXISTING);
            }
          }
          Directories.delete(data());
          Files.move(backup, data());
        });
    start();
  }

  /** Logs in as root through the socket. */
  public Session session() {
    return new Session(
        "localhost",
        Map.of(
            "user",
            "root",
            "socketFactory",
            UnixSockets.class.getName(),
            UnixSockets.PATH,
            socket().toString()));
  }

  public void execute(String... statements) {
    try (Session session = session()) {
      session.execute(statements);
    }
  }

  public List<Map<String, String>> rows(String sql, Object... values) {
    try (Session session = session()) {
      return session.rows(sql, values);
    }
  }

  public List<String> column(String sql, Object... values) {
    try (Session session = session()) {
      return session.column(sql, values);
    }
  }

  public String value(String sql, Object... values) {
    return column(sql, values).get(0);
  }

  /** Whether it is open to ordinary clients' writes. A frozen server does not answer this. */
  public boolean isWritable() {
    return isRunning() && value("SELECT @@read_only OR @@offline_mode").equals("0");
  }
}
