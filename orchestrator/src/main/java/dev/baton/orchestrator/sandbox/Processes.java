package dev.baton.orchestrator.sandbox;

import dev.baton.agent.Failure;
import java.io.File;
import java.io.InputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Starts every process of a sandbox, so that none outlives this JVM. */
public final class Processes {
  private static final Duration PATIENCE = Duration.ofMinutes(3);
  private static final List<Process> STARTED = new ArrayList<>();
  private static final List<Runnable> CLEANUPS = new ArrayList<>();
  private static boolean exiting;

  static {
    Runtime.getRuntime().addShutdownHook(new Thread(Processes::exit));
  }

  private Processes() {}

  /** How a command ended. */
  public record Result(int status, String out, String err) {}

  /** Starts it with no terminal, appending all that it prints to a log. */
  public static Process start(ProcessBuilder command, Path log) {
    return start(command.redirectErrorStream(true).redirectOutput(Redirect.appendTo(log.toFile())));
  }

  private static synchronized Process start(ProcessBuilder command) {
    if (exiting) {
      throw Failure.failed("interrupted");
    }
    Process process = Unchecked.get(command.redirectInput(new File("/dev/null"))::start);
    STARTED.removeIf(earlier -> !earlier.isAlive());
    STARTED.add(process);
    return process;
  }

  public static Result run(ProcessBuilder command) {
    Process process = start(command);
    CompletableFuture<String> out = read(process.getInputStream());
    CompletableFuture<String> err = read(process.getErrorStream());
    if (!Unchecked.get(() -> process.waitFor(PATIENCE.toSeconds(), TimeUnit.SECONDS))) {
      kill(process);
      throw Failure.failed(String.join(" ", command.command()) + " did not end");
    }
    return new Result(process.exitValue(), out.join(), err.join());
  }

  private static CompletableFuture<String> read(InputStream stream) {
    return CompletableFuture.supplyAsync(
        () -> new String(Unchecked.get(stream::readAllBytes), StandardCharsets.UTF_8),
        task -> new Thread(task).start());
  }

  /** Sends a signal by its name, such as STOP. */
  public static void signal(Process process, String name) {
    signal(process.toHandle(), name);
  }

  static void signal(ProcessHandle process, String name) {
    Result result =
        run(new ProcessBuilder("sh", "-c", "kill -s \"$0\" \"$1\"", name, "" + process.pid()));
    if (result.status() != 0) {
      throw Failure.failed(result.err().strip());
    }
  }

  /** SIGKILL for it and its descendants. Returns when it is gone. */
  public static void kill(Process process) {
    kill(process.toHandle());
    process.onExit().join();
  }

  static void kill(ProcessHandle process) {
    process.descendants().forEach(ProcessHandle::destroyForcibly);
    process.destroyForcibly();
    process.onExit().join();
  }

  static synchronized boolean isExiting() {
    return exiting;
  }

  /** Runs when this JVM exits, after every process has gone. */
  static synchronized void atExit(Runnable cleanup) {
    CLEANUPS.add(cleanup);
  }

  private static void exit() {
    List<Runnable> cleanups;
    synchronized (Processes.class) {
      exiting = true;
      STARTED.stream().filter(Process::isAlive).forEach(Processes::kill);
      cleanups = List.copyOf(CLEANUPS);
    }
    cleanups.forEach(Runnable::run);
  }
}
