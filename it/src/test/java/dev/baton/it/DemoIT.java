package dev.baton.it;

import static dev.baton.it.Outcomes.FAILED;
import static dev.baton.it.Outcomes.WRONG_USAGE;
import static dev.baton.it.Outcomes.assertEnded;
import static dev.baton.it.Outcomes.assertOneLine;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.orchestrator.sandbox.Processes;
import dev.baton.orchestrator.sandbox.Unchecked;
import dev.baton.orchestrator.sandbox.Waiting;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code baton demo}, and how it gets its MySQL. */
class DemoIT {
  @TempDir Path scratch;

  private ProcessBuilder demo(String... options) throws IOException {
    ProcessBuilder demo = new ProcessBuilder(System.getProperty("baton.launcher"), "demo");
    demo.command().addAll(List.of(options));
    Path temporary = Files.createDirectories(scratch.resolve("tmp"));
    demo.environment().put("BATON_JAVA_OPTS", "-Djava.io.tmpdir=" + temporary);
    return demo;
  }

  /** A machine with an empty cache, and only what the launcher needs on its PATH. */
  private ProcessBuilder onBareMachine() throws IOException {
    Path bin = Files.createDirectories(scratch.resolve("bin"));
    for (String tool : List.of("bash", "dirname", "readlink", "find", "mkdir", "mv", "rm")) {
      String found = Processes.run(new ProcessBuilder("sh", "-c", "command -v $0", tool)).out();
      Files.createSymbolicLink(bin.resolve(tool), Path.of(found.strip()));
    }
    ProcessBuilder demo = demo();
    demo.environment().keySet().removeAll(Set.of("BATON_MYSQL", "MAMBA_EXE", "CONDA_EXE"));
    demo.environment().put("JAVA_HOME", System.getProperty("java.home"));
    demo.environment().put("PATH", bin.toString());
    demo.environment().put("XDG_CACHE_HOME", scratch.toString());
    return demo;
  }

  private void install(String program, String script) throws IOException {
    Files.setPosixFilePermissions(
        Files.writeString(scratch.resolve("bin").resolve(program), "#!/bin/sh\n" + script + "\n"),
        PosixFilePermissions.fromString("rwx------"));
  }

  private void assertNoSandboxIsLeft() {
    assertThat(scratch.resolve("tmp"))
        .isDirectoryNotContaining(path -> path.getFileName().toString().startsWith("baton-"));
  }

  @Test
  void printsEachPauseAndLosesNothing() throws IOException {
    Processes.Result result = Processes.run(demo("--mysql", Releases.named()));

    assertEnded(result, 0, " 0 writes lost", "is a replica again", "all three are equal");
    assertThat(result.out().lines().filter(line -> line.matches(".*paused for \\d+ ms")))
        .hasSize(2);
    assertNoSandboxIsLeft();
  }

  @Test
  void keepsAClusterToPlayWithAndLeavesNothingWhenItIsStopped() throws IOException {
    Path log = scratch.resolve("demo.log");
    Process demo = Processes.start(demo("--mysql", Releases.named(), "--keep"), log);
    Waiting.until(
        "the demo stays up",
        () -> !demo.isAlive() || Unchecked.get(() -> Files.readString(log)).contains("baton.yml"));
    Matcher config = Pattern.compile("/\\S+baton\\.yml").matcher(Files.readString(log));
    assertThat(config.find()).as(Files.readString(log)).isTrue();
    assertEnded(
        Processes.run(
            new ProcessBuilder(
                System.getProperty("baton.launcher"), "status", "--config", config.group())),
        0,
        "db1");
    List<ProcessHandle> started = demo.descendants().toList();

    demo.destroy();
    demo.onExit().join();

    assertThat(started).hasSize(6).noneMatch(ProcessHandle::isAlive);
    assertNoSandboxIsLeft();
  }

  @Test
  void rejectsAMysqlThatItCannotUse() throws IOException {
    assertOneLine(Processes.run(demo("--mysql", scratch.toString())), WRONG_USAGE, "bin/mysqld");
    assertOneLine(Processes.run(demo("--mysql", "5.6")), WRONG_USAGE, "8.0.26");
  }

  @Test
  void saysWhatToInstallAndTakesNoMariaDb() throws IOException {
    ProcessBuilder demo = onBareMachine();
    install("mysqld", "echo 'mysqld  Ver 10.11.6-MariaDB-0+deb12u1 for debian-linux-gnu'");

    assertOneLine(Processes.run(demo), FAILED, "micromamba", "BATON_MYSQL");
  }

  @Test
  void anInstallThatBrokeOffIsNeverUsed() throws IOException {
    ProcessBuilder demo = onBareMachine();
    Path half = Files.createDirectories(scratch.resolve("baton/mysql-8.4/bin"));
    Files.createSymbolicLink(half.resolve("mysqld"), Releases.underTest().mysqld());
    install("conda", "echo 'no space left'; exit 1");

    assertOneLine(Processes.run(demo), FAILED, "could not install MySQL 8.4", "failure.log");

    assertThat(half).doesNotExist();
    assertThat(scratch.resolve("baton/failure.log")).content().contains("no space left");
  }
}
