package dev.baton.it.net;

import dev.baton.orchestrator.sandbox.Processes;
import dev.baton.orchestrator.sandbox.Sandbox;
import dev.baton.orchestrator.sandbox.Unchecked;
import dev.baton.orchestrator.sandbox.Waiting;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** sysbench inserting through one address, and noting each write that it saw succeed. */
final class Sysbench implements AutoCloseable {
  static final String TABLE = "CREATE TABLE shop.sysbench (id BIGINT PRIMARY KEY)";
  private static final int THREADS = 4;

  /** Times are epoch microseconds. */
  private record Ack(String id, long at) {}

  private final String name;
  private final Path notes;
  private final Process process;

  /** Each {@code number} has its own range of ids. */
  Sysbench(String name, int number, String endpoint, Lab lab) {
    String[] address = endpoint.split(":", 2);
    this.name = name;
    this.notes = lab.sandbox().directory().resolve("sysbench-" + number);
    this.process =
        Processes.start(
            new ProcessBuilder(
                "sysbench",
                "src/test/resources/noted_insert.lua",
                "--mysql-host=" + address[0],
                "--mysql-port=" + address[1],
                "--mysql-user=" + Sandbox.APPLICATION,
                "--mysql-password=" + lab.sandbox().secret(),
                "--mysql-db=shop",
                "--mysql-ignore-errors=1290",
                "--threads=" + THREADS,
                "--time=3600",
                "--notes=" + notes,
                "--range=" + number,
                "run"),
            Path.of(notes + ".log"));
  }

  /** When each thread first saw a write succeed after this time, earliest first. */
  List<Long> awaitAllWritingSince(long micros) {
    Waiting.until(
        name + " takes every thread's writes", () -> firstSince(micros).size() == THREADS);
    return firstSince(micros);
  }

  private List<Long> firstSince(long micros) {
    if (!process.isAlive()) {
      throw new AssertionError(
          "sysbench ended: " + Unchecked.get(() -> Files.readString(Path.of(notes + ".log"))));
    }
    return IntStream.range(0, THREADS)
        .boxed()
        .flatMap(thread -> acks(thread).stream().map(Ack::at).filter(at -> at > micros).limit(1))
        .sorted()
        .toList();
  }

  private List<Ack> acks(int thread) {
    Path file = Path.of(notes + "." + thread);
    String text = Files.exists(file) ? Unchecked.get(() -> Files.readString(file)) : "";
    return text.substring(0, text.lastIndexOf('\n') + 1)
        .lines()
        .map(line -> line.split(" ", 2))
        .map(words -> new Ack(words[0], Long.parseLong(words[1])))
        .toList();
  }

  /** Gives the ids of the acknowledged writes. */
  List<String> stop() {
    close();
    List<String> ids = new ArrayList<>();
    IntStream.range(0, THREADS).forEach(thread -> acks(thread).forEach(ack -> ids.add(ack.id())));
    return ids;
  }

  @Override
  public void close() {
    Processes.kill(process);
  }

  @Override
  public String toString() {
    return name;
  }
}
