package dev.baton.orchestrator;

import dev.baton.agent.Failure;
import dev.baton.agent.binlog.BinlogReader;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.mysql.Endpoint;
import dev.baton.agent.mysql.Errors;
import dev.baton.agent.mysql.Heartbeats;
import dev.baton.agent.mysql.Line;
import dev.baton.agent.salvage.Compensation;
import dev.baton.agent.salvage.Digests;
import dev.baton.agent.salvage.Obstacles;
import dev.baton.agent.salvage.Receipt;
import dev.baton.agent.salvage.Salvages;
import dev.baton.agent.salvage.Script;
import dev.baton.agent.store.ClusterStore;
import dev.baton.agent.store.SalvageStore;
import dev.baton.agent.store.View;
import dev.baton.agent.store.Zoo;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.value.NodeName;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;

/** What the {@code salvage} commands do. A salvage's file never leaves the host that saved it. */
public final class Salvaging {
  private static final long LONGEST_MILLIS = Duration.ofDays(1).toMillis();

  private final HostConfig config;
  private final ClusterStore store;
  private final Salvages local;
  private final View view;
  private final ClusterRecord record;

  public Salvaging(HostConfig config, ClusterStore store) {
    this.config = config;
    this.store = store;
    this.local = new Salvages(config, receipt -> {});
    this.view = store.read();
    this.record = Overview.requireRecord(config, view);
  }

  /** Newest first. This host's own count even if ZooKeeper has lost them. */
  public List<Receipt> receipts() {
    Map<String, Receipt> all = new HashMap<>();
    try (Zoo zoo = new Zoo(config)) {
      new SalvageStore(zoo).receipts().forEach(receipt -> all.put(receipt.id(), receipt));
    }
    if (local.isReadable()) {
      local.receipts().forEach(receipt -> all.put(receipt.id(), receipt));
    }
    return all.values().stream()
        .sorted(Comparator.comparingLong(Receipt::savedAt).reversed())
        .toList();
  }

  public Receipt receipt(String id) {
    return receipts().stream()
        .filter(receipt -> receipt.id().equals(id))
        .findAny()
        .orElseThrow(
            () ->
                Failure.usage("there is no salvage '" + id + "'; 'baton salvage list' lists them"));
  }

  public boolean isHere(Receipt receipt) {
    return receipt.node().equals(config.node());
  }

  /** Checked against its receipt. */
  public Path log(Receipt receipt) {
    if (!isHere(receipt)) {
      throw Failure.refused(
          "salvage " + receipt.id() + " is kept on " + receipt.node() + "; run this there");
    }
    Path log = local.log(receipt.id());
    Digests.verify(log, receipt);
    return log;
  }

  public NodeName primary() {
    return record.primary();
  }

  /** Gives the number of transactions that could not be rebuilt. */
  public long script(Receipt receipt, boolean undo, Consumer<String> lines)
      throws InterruptedException {
    Path log = log(receipt);
    return onPrimary(session -> new Script(session, undo).write(log, lines), "");
  }

  public void apply(Receipt receipt, Consumer<Compensation.Result> results)
      throws InterruptedException {
    String again = "; run this again, which repeats nothing";
    if (record.operation() != null) {
      throw Failure.refused("a promotion is under way; run this again afterwards");
    }
    Path log = log(receipt);
    boolean open =
        onPrimary(
            session -> {
              if (!session.incarnation().equals(record.reign().incarnation())
                  || !Heartbeats.isOpen(session, 0)) {
                throw Failure.refused(primary() + " takes no writes; see 'baton status'");
              }
              Compensation compensation = new Compensation(session, receipt.id());
              try (BinlogReader reader = BinlogReader.of(log)) {
                reader.forEach(
                    transaction -> {
                      if (Obstacles.isClients(transaction)) {
                        results.accept(compensation.apply(transaction));
                      }
                    });
              }
              return Heartbeats.isOpen(session, 0);
            },
            again);
    // A fence spares Baton's own sessions, so it may have said OK to a commit that nobody else has.
    if (!open
        || store.latestRecord().map(now -> now.reign().term()).orElse(0L)
            != record.reign().term()) {
      throw Failure.failed("the primary changed meanwhile" + again);
    }
  }

  private <T> T onPrimary(Line.Call<T> call, String advice) throws InterruptedException {
    Endpoint endpoint = Endpoint.of(config, Objects.requireNonNull(view.members().get(primary())));
    try (Line line = new Line("salvage", endpoint)) {
      return line.call(LONGEST_MILLIS, call);
    } catch (SQLException error) {
      throw Failure.failed(Errors.explain(endpoint, error) + advice);
    }
  }
}
