package dev.baton.orchestrator.sandbox;

import dev.baton.agent.Failure;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An installed mysqld that Baton supports. */
public record MysqlRelease(Path mysqld, String version) {
  private static final String DEFAULT = "8.4";
  private static final Pattern WANTED = Pattern.compile("\\d{1,2}\\.\\d{1,2}(\\.\\d{1,3})?");
  private static final Pattern BANNER = Pattern.compile(" Ver (\\d+\\.\\d+\\.\\d+)");
  private static final String SUPPORTED = "5.7, or 8.0.26 or later";

  /**
   * Finds a server, or installs one from conda-forge.
   *
   * @param named a version or a directory; if null, $BATON_MYSQL, else whatever is installed
   */
  public static MysqlRelease find(@Nullable String named, Consumer<String> progress) {
    String wanted = named != null ? named : System.getenv().getOrDefault("BATON_MYSQL", "");
    if (!wanted.isEmpty() && !WANTED.matcher(wanted).matches()) {
      return in(Path.of(wanted));
    }
    return onPath("mysqld")
        .flatMap(mysqld -> inspect(mysqld).stream())
        .filter(release -> wanted.isEmpty() || release.is(wanted))
        .findFirst()
        .orElseGet(() -> install(wanted.isEmpty() ? DEFAULT : wanted, progress));
  }

  /** Whether this is that version, or one of that series. */
  public boolean is(String series) {
    return (version + ".").startsWith(series + ".");
  }

  /** What this build needs to be told. A relocated 5.7 does not find its own files. */
  List<String> options() {
    Path home = mysqld.resolveSibling("..").normalize();
    return is("5.7") && Files.isDirectory(home.resolve("lib/plugin"))
        ? List.of(
            "plugin-dir=" + home.resolve("lib/plugin"),
            "lc-messages-dir=" + home.resolve("share/mysql"))
        : List.of();
  }

  /** The command that starts a client. */
  public String client() {
    Path client = mysqld.resolveSibling("mysql");
    return Files.isExecutable(client) ? client.toString() : "mysql";
  }

  private static MysqlRelease in(Path home) {
    Path mysqld =
        Stream.of("bin/mysqld", "sbin/mysqld", "mysqld")
            .map(home.toAbsolutePath()::resolve)
            .filter(Files::isExecutable)
            .findFirst()
            .orElseThrow(
                () ->
                    Failure.usage(
                        "'"
                            + home
                            + "' is neither a MySQL version, such as 8.4, nor a directory"
                            + " that holds bin/mysqld"));
    return inspect(mysqld)
        .orElseThrow(
            () ->
                Failure.usage(mysqld + " is not a working MySQL " + SUPPORTED + "; name another"));
  }

  private static Optional<MysqlRelease> inspect(Path mysqld) {
    String banner = Processes.run(new ProcessBuilder(mysqld.toString(), "--version")).out();
    Matcher match = BANNER.matcher(banner);
    return match.find() && !banner.contains("MariaDB") && isSupported(match.group(1))
        ? Optional.of(new MysqlRelease(mysqld, match.group(1)))
        : Optional.empty();
  }

  /** A series with no patch number stands for its latest release. */
  private static boolean isSupported(String version) {
    int[] numbers = Arrays.stream(version.split("\\.")).mapToInt(Integer::parseInt).toArray();
    int[] oldest = numbers[0] == 5 ? new int[] {5, 7, 20} : new int[] {8, 0, 26};
    return Arrays.compare(numbers, Arrays.copyOf(oldest, numbers.length)) >= 0;
  }

  private static MysqlRelease install(String version, Consumer<String> progress) {
    if (!isSupported(version)) {
      throw Failure.usage("MySQL " + version + " is too old; name " + SUPPORTED);
    }
    Cache cache = Cache.ofUser();
    return in(
        cache.entry(
            "mysql-" + version,
            home -> {
              Path conda = conda(version);
              progress.accept("Installing MySQL " + version + " from conda-forge into " + home);
              List<String> command =
                  new ArrayList<>(
                      List.of(
                          conda.toString(),
                          "create",
                          "--yes",
                          "--prefix",
                          home.toString(),
                          "--override-channels",
                          "--channel",
                          "conda-forge"));
              command.addAll(
                  version.startsWith("5.")
                      ? List.of("mysql=" + version)
                      : List.of("mysql-server=" + version, "mysql-client=" + version));
              cache.run("install MySQL " + version + " from conda-forge", command);
            }));
  }

  private static Path conda(String version) {
    // A shell that has these as functions names their programs in the environment.
    Stream<Path> activated =
        Stream.of("MAMBA_EXE", "CONDA_EXE")
            .map(System::getenv)
            .filter(Objects::nonNull)
            .map(Path::of)
            .filter(Files::isExecutable);
    return Stream.concat(
            Stream.of("micromamba", "mamba", "conda").flatMap(MysqlRelease::onPath), activated)
        .findFirst()
        .orElseThrow(
            () ->
                Failure.failed(
                    "found no MySQL "
                        + version
                        + "; install micromamba or conda, which Baton"
                        + " fetches it with, or install MySQL and set BATON_MYSQL to its directory"));
  }

  private static Stream<Path> onPath(String program) {
    return Arrays.stream(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator))
        .map(directory -> Path.of(directory, program).toAbsolutePath())
        .filter(Files::isExecutable);
  }

  /** Fills a new directory with the data of an empty server that has no UUID yet. */
  void copyBlankData(Path to, List<String> options) {
    Cache cache = Cache.ofUser();
    String build = Integer.toHexString(List.of(mysqld.toString(), options).hashCode());
    Path blank =
        cache.entry(
            "blank-" + version + "-" + build,
            data -> {
              List<String> command = new ArrayList<>(List.of(mysqld.toString(), "--no-defaults"));
              options.forEach(option -> command.add("--" + option));
              command.addAll(List.of("--initialize-insecure", "--datadir=" + data));
              cache.run("initialise a data directory with " + mysqld, command);
              Unchecked.run(() -> Files.delete(data.resolve("auto.cnf")));
            });
    Directories.copy(blank, to);
  }
}
