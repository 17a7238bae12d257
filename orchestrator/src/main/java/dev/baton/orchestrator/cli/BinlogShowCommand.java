package dev.baton.orchestrator.cli;

import dev.baton.agent.Failure;
import dev.baton.agent.binlog.BinlogReader;
import dev.baton.agent.binlog.Transaction;
import dev.baton.policies.value.BinlogPosition;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.core.JsonGenerator;

@Command(name = "show", description = "List the transactions in binary logs or relay logs.")
final class BinlogShowCommand implements Callable<Integer> {
  private static final int MOST_LARGEST = 10_000;

  /** Only its place is kept, as a transaction may hold much of its content. */
  private record Ranked(long size, int file, long offset) {}

  @Parameters(arity = "1..*", paramLabel = "FILE")
  private List<Path> files = List.of();

  @Option(names = "--rows", description = "Show each row before and after its change.")
  private boolean rows;

  @Option(
      names = "--start-position",
      paramLabel = "OFFSET",
      description = "Begin here in the first file.")
  private long start;

  @Option(
      names = "--stop-position",
      paramLabel = "OFFSET",
      description = "Leave out what begins here or later in the last file.")
  private long stop = Long.MAX_VALUE;

  @Mixin private final TransactionFilter filter = new TransactionFilter();

  @Option(names = "--largest", paramLabel = "N", description = "Only the N largest, largest first.")
  private @Nullable Integer largest;

  @Option(names = "--json", description = "Print the result as JSON.")
  private boolean json;

  /** Every command takes it; this one needs no cluster. */
  @Option(names = "--config", hidden = true)
  @SuppressWarnings("UnusedVariable")
  private @Nullable Path config;

  @Override
  public Integer call() {
    check();
    try (Output out = new Output();
        JsonGenerator array = json ? out.json().writeStartArray() : null) {
      TransactionPrinter printer = new TransactionPrinter(out, array, rows ? filter::names : null);
      if (largest == null) {
        scan((file, transaction) -> printer.print(transaction, null));
      } else {
        printLargest(largest, printer);
      }
      if (array != null) {
        array.writeEndArray().writeRaw('\n');
      }
    }
    return 0;
  }

  private void check() {
    filter.check();
    if (largest != null && (largest < 1 || largest > MOST_LARGEST)) {
      throw Failure.usage("--largest takes 1 to " + MOST_LARGEST);
    }
    if (start < 0 || stop < 0 || (files.size() == 1 && stop < start)) {
      throw Failure.usage("the positions must not be negative, nor the stop before the start");
    }
    for (Path file : files) {
      if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
        throw Failure.usage(file + " is no file that this user can read");
      }
    }
  }

  private void scan(BiConsumer<Integer, Transaction> take) {
    for (int i = 0; i < files.size(); i++) {
      long end = i == files.size() - 1 ? stop : Long.MAX_VALUE;
      try (BinlogReader reader = BinlogReader.of(List.of(files.get(i)), i == 0 ? start : 0)) {
        Transaction next = reader.next();
        for (; next != null && next.start().offset() < end; next = reader.next()) {
          if (filter.passes(next)) {
            take.accept(i, next);
          }
        }
        BinlogPosition cut = next == null ? reader.unfinished() : null;
        if (cut != null && cut.offset() < end) {
          Text.progress(
              cut.file()
                  + " ends inside what begins at offset "
                  + cut.offset()
                  + "; that is left out");
        }
      }
    }
  }

  private void printLargest(int count, TransactionPrinter printer) {
    Comparator<Ranked> bySize = Comparator.comparingLong(Ranked::size);
    Queue<Ranked> top = new PriorityQueue<>(bySize);
    scan(
        (file, transaction) -> {
          if (top.size() < count || transaction.size() > top.element().size()) {
            top.add(new Ranked(transaction.size(), file, transaction.start().offset()));
          }
          if (top.size() > count) {
            top.remove();
          }
        });
    for (Ranked ranked : top.stream().sorted(bySize.reversed()).toList()) {
      try (BinlogReader reader =
          BinlogReader.of(List.of(files.get(ranked.file())), ranked.offset())) {
        printer.print(Objects.requireNonNull(reader.next()), null);
      }
    }
  }
}
