package dev.baton.it;

import com.github.dockerjava.api.command.InspectContainerResponse;
import com.github.dockerjava.api.model.Info;
import com.sun.security.auth.module.UnixSystem;
import dev.baton.orchestrator.sandbox.Directories;
import dev.baton.orchestrator.sandbox.Runner;
import dev.baton.orchestrator.sandbox.Site;
import dev.baton.orchestrator.sandbox.Unchecked;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.BindMode;
import org.testcontainers.containers.ContainerFetchException;
import org.testcontainers.containers.startupcheck.OneShotStartupCheckStrategy;
import org.testcontainers.images.RemoteDockerImage;
import org.testcontainers.mysql.MySQLContainer;
import org.testcontainers.utility.DockerImageName;

/**
 * Servers from the image {@code mysql}. A daemon watches its server's process and files, so each
 * container shares this machine's processes and network, and the sandbox's directory.
 */
final class Containers implements Runner {
  private static final Optional<Runner> FOUND = find();

  private final DockerImageName image;
  private Path blank;

  private Containers(DockerImageName image) {
    this.image = image;
  }

  /** Empty where no fit engine answers, or with -Dbaton.containers=false. */
  static Optional<Runner> ifAvailable() {
    return FOUND;
  }

  private static Optional<Runner> find() {
    String version = Releases.named();
    if (!Boolean.parseBoolean(System.getProperty("baton.containers", "true"))
        || !version.matches("[\\d.]+")
        || !DockerClientFactory.instance().isDockerAvailable()) {
      return Optional.empty();
    }
    Info engine = DockerClientFactory.instance().getInfo();
    String host = Unchecked.get(() -> Files.readString(Path.of("/proc/sys/kernel/hostname")));
    if (!host.strip().equals(engine.getName())
        || String.valueOf(engine.getSecurityOptions()).matches(".*(rootless|userns).*")) {
      return leftOut("the Docker engine does not share this machine's processes");
    }
    DockerImageName image = DockerImageName.parse("mysql").withTag(version);
    try {
      System.err.println("Servers come from the image " + new RemoteDockerImage(image).get());
      return Optional.of(new Containers(image));
    } catch (ContainerFetchException missing) {
      return leftOut("the image " + image + " cannot be had");
    }
  }

  private static Optional<Runner> leftOut(String why) {
    System.err.println("LEFT OUT: Testcontainers, as " + why + "; servers run as plain processes");
    return Optional.empty();
  }

  @Override
  public synchronized void copyBlankData(Path to, List<String> options) {
    if (blank == null) {
      Path data = Path.of("target", "blank-data").toAbsolutePath();
      Directories.delete(data);
      Unchecked.run(() -> Files.createDirectories(data));
      Stream<String> arguments =
          Stream.of(List.of("no-defaults", "initialize-insecure", "datadir=" + data), options)
              .flatMap(List::stream)
              .map(option -> "--" + option);
      try (Server server = new Server(image, data, arguments.toArray(String[]::new))) {
        server
            .withStartupCheckStrategy(
                new OneShotStartupCheckStrategy().withTimeout(Duration.ofMinutes(2)))
            .start();
      }
      Unchecked.run(() -> Files.delete(data.resolve("auto.cnf")));
      blank = data;
    }
    Directories.copy(blank, to);
  }

  @Override
  public ProcessHandle start(Site site, String argument, Path log) {
    Server server = new Server(image, log.getParent().getParent(), argument);
    server
        .withLogConsumer(
            frame ->
                Unchecked.run(
                    () ->
                        Files.writeString(
                            log,
                            frame.getUtf8String(),
                            StandardOpenOption.CREATE,
                            StandardOpenOption.APPEND)))
        .start();
    ProcessHandle process =
        ProcessHandle.of(server.getCurrentContainerInfo().getState().getPidLong())
            .orElseThrow(() -> new IllegalStateException("mysqld did not start; see " + log));
    var unused = process.onExit().thenRun(server::stop);
    return process;
  }

  /** The image's mysqld alone: the sandbox writes the options and accounts, and waits for it. */
  private static final class Server extends MySQLContainer {
    Server(DockerImageName image, Path shared, String... arguments) {
      super(image);
      UnixSystem user = new UnixSystem();
      setExposedPorts(List.of());
      setCommand(arguments);
      setNetworkMode("host");
      withFileSystemBind(shared.toString(), shared.toString(), BindMode.READ_WRITE);
      withCreateContainerCmdModifier(
          create ->
              create
                  .withEntrypoint("mysqld")
                  .withUser(user.getUid() + ":" + user.getGid())
                  .getHostConfig()
                  .withPidMode("host"));
    }

    /** Else a server that fails to start would be tried again. */
    @Override
    protected void configure() {}

    @Override
    protected void waitUntilContainerStarted() {}

    @Override
    protected void containerIsStarted(InspectContainerResponse info) {}
  }
}
