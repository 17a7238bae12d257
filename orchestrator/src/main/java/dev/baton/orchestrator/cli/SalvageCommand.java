package dev.baton.orchestrator.cli;

import dev.baton.agent.Failure;
import dev.baton.agent.binlog.BinlogReader;
import dev.baton.agent.binlog.Transaction;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.salvage.Compensation;
import dev.baton.agent.salvage.Obstacles;
import dev.baton.agent.salvage.Receipt;
import dev.baton.agent.store.ClusterStore;
import dev.baton.agent.store.Json;
import dev.baton.orchestrator.Salvaging;
import dev.baton.policies.value.Spelling;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.core.JsonGenerator;

@Command(
    name = "salvage",
    description = "Look at the transactions that a failover left behind, and redo them.",
    subcommands = {
      SalvageCommand.Listing.class,
      SalvageCommand.Show.class,
      SalvageCommand.Sql.class,
      SalvageCommand.Apply.class
    })
final class SalvageCommand {
  private SalvageCommand() {}

  private static String fate(Receipt receipt) {
    return receipt.rewound() ? "rewound" : receipt.refusal() != null ? "not rewound" : "saved";
  }

  private static String saved(Receipt receipt) {
    return Instant.ofEpochSecond(receipt.savedAt() / 1_000).toString();
  }

  private static String seen(Receipt receipt) {
    return receipt.seen() == null
        ? "no client can have seen any of them succeed"
        : "a client may have seen them succeed: " + receipt.seen();
  }

  @Command(name = "list", description = "List what has been saved, on every host.")
  static final class Listing extends ClusterCommand {
    @Override
    int run(HostConfig config, ClusterStore store) {
      List<Receipt> receipts = new Salvaging(config, store).receipts();
      if (json) {
        Text.json(receipts);
      } else if (receipts.isEmpty()) {
        Text.println("Nothing has been left behind.");
      } else {
        List<List<String>> rows = new ArrayList<>();
        rows.add(List.of("ID", "HOST", "SAVED", "TRANSACTIONS", "ACKNOWLEDGED", "SERVER"));
        for (Receipt each : receipts) {
          rows.add(
              List.of(
                  each.id(),
                  each.node().toString(),
                  saved(each),
                  String.valueOf(each.contents().clients()),
                  each.seen() == null ? "never" : "possibly",
                  fate(each)));
        }
        Text.table(rows);
      }
      return 0;
    }
  }

  @Command(name = "show", description = "Explain one; on its own host, with its rows.")
  static final class Show extends ClusterCommand {
    @Parameters(paramLabel = "ID")
    private String id = "";

    @Override
    int run(HostConfig config, ClusterStore store) {
      Salvaging salvaging = new Salvaging(config, store);
      Receipt receipt = salvaging.receipt(id);
      Path log = salvaging.isHere(receipt) ? salvaging.log(receipt) : null;
      try (Output out = new Output();
          JsonGenerator object = json ? out.json().writeStartObject() : null) {
        if (object == null) {
          explain(receipt, log).forEach(out::line);
        } else {
          object.writeName("receipt").writeRawValue(Json.pretty(receipt));
          object.writeArrayPropertyStart("transactions");
        }
        if (log != null) {
          print(log, new TransactionPrinter(out, object, table -> true));
        }
        if (object != null) {
          object.writeEndArray().writeEndObject().writeRaw('\n');
        }
      }
      return 0;
    }

    private static List<String> explain(Receipt receipt, @Nullable Path log) {
      Receipt.Contents contents = receipt.contents();
      List<String> lines = new ArrayList<>();
      lines.add(
          "Salvage " + receipt.id() + ", saved on " + receipt.node() + " at " + saved(receipt));
      lines.add(
          "Transactions: "
              + contents.clients()
              + ", and "
              + contents.heartbeats()
              + " of Baton's heartbeats");
      if (!contents.gtids().isEmpty()) {
        lines.add("GTIDs: " + contents.gtids());
      }
      lines.add("Acknowledged: " + seen(receipt));
      lines.add(
          "Server: "
              + fate(receipt)
              + (receipt.refusal() == null ? "" : ", because " + receipt.refusal()));
      lines.add(
          log == null ? "Run this on " + receipt.node() + " to see the rows." : "File: " + log);
      return lines;
    }

    private static void print(Path log, TransactionPrinter printer) {
      try (BinlogReader reader = BinlogReader.of(log)) {
        for (Transaction next = reader.next(); next != null; next = reader.next()) {
          if (Obstacles.isClients(next)) {
            String obstacle = Obstacles.ofKind(next);
            printer.print(
                next, obstacle == null ? null : "'salvage apply' cannot redo it: it " + obstacle);
          }
        }
      }
    }
  }

  @Command(name = "sql", description = "Write SQL that redoes one, for you to review and run.")
  static final class Sql extends ClusterCommand {
    @Parameters(paramLabel = "ID")
    private String id = "";

    @Option(names = "--undo", description = "Write the SQL that takes it back, last change first.")
    private boolean undo;

    @Override
    int run(HostConfig config, ClusterStore store) throws InterruptedException {
      if (json) {
        throw Failure.usage("this writes SQL; 'baton salvage show --json' gives the rows as JSON");
      }
      Salvaging salvaging = new Salvaging(config, store);
      long omitted;
      try (Output out = new Output()) {
        omitted = salvaging.script(salvaging.receipt(id), undo, out::verbatim);
      }
      if (omitted > 0) {
        throw Failure.failed(
            omitted + " of the transactions cannot be rebuilt; the comments say why");
      }
      return 0;
    }
  }

  @Command(
      name = "apply",
      description = "Redo one on the primary, wherever its rows are unchanged.")
  static final class Apply extends ChangeCommand {
    private static final int PROGRESS_EVERY = 2_000;

    @Parameters(paramLabel = "ID")
    private String id = "";

    private final Map<Compensation.Outcome, Long> counts =
        new EnumMap<>(Compensation.Outcome.class);
    private long done;

    @Override
    int run(HostConfig config, ClusterStore store) throws InterruptedException {
      Salvaging salvaging = new Salvaging(config, store);
      Receipt receipt = salvaging.receipt(id);
      salvaging.log(receipt);
      long total = receipt.contents().clients();
      if (!agreed(
          List.of(
              "redo "
                  + total
                  + " transactions on "
                  + salvaging.primary()
                  + ", each only if its rows are unchanged",
              seen(receipt)
                  + (receipt.seen() == null ? ", so clients may have made them again" : "")))) {
        return 0;
      }
      try (Output out = new Output();
          JsonGenerator object =
              json ? out.json().writeStartObject().writeArrayPropertyStart("left") : null) {
        salvaging.apply(receipt, result -> report(result, total, out, object));
        summarise(out, object);
      }
      return count(Compensation.Outcome.APPLIED) + count(Compensation.Outcome.APPLIED_BEFORE)
              == done
          ? 0
          : Failure.FAILED;
    }

    private void report(
        Compensation.Result result, long total, Output out, @Nullable JsonGenerator left) {
      counts.merge(result.outcome(), 1L, Long::sum);
      if (++done % PROGRESS_EVERY == 0) {
        Text.progress(done + " of " + total);
      }
      String outcome = Spelling.of(result.outcome());
      if (result.reason() != null && left != null) {
        left.writeStartObject()
            .writeStringProperty("transaction", result.transaction())
            .writeStringProperty("outcome", outcome)
            .writeStringProperty("reason", result.reason())
            .writeEndObject();
      } else if (result.reason() != null) {
        out.line(result.transaction() + "  " + outcome + ": " + result.reason());
      }
    }

    private void summarise(Output out, @Nullable JsonGenerator object) {
      List<Compensation.Outcome> outcomes = List.of(Compensation.Outcome.values());
      if (object == null) {
        out.line(
            outcomes.stream()
                .map(each -> Spelling.of(each).replace('-', ' ') + ": " + count(each))
                .collect(Collectors.joining(", ")));
        return;
      }
      object.writeEndArray();
      outcomes.forEach(
          each -> object.writeNumberProperty(Spelling.of(each).replace('-', '_'), count(each)));
      object.writeEndObject().writeRaw('\n');
    }

    private long count(Compensation.Outcome outcome) {
      return counts.getOrDefault(outcome, 0L);
    }
  }
}
