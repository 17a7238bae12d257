package dev.baton.agent.salvage;

import dev.baton.agent.binlog.BinlogWriter;
import dev.baton.agent.binlog.Transaction;
import dev.baton.policies.value.GtidSet;
import java.io.BufferedOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.security.DigestOutputStream;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** Saves transactions from any reader. Closed before {@link #finish}, it leaves nothing behind. */
public final class SalvageWriter implements AutoCloseable {
  private final Salvages salvages;
  private final String id;
  private final FileOutputStream file;
  private final DigestOutputStream out;
  private final BinlogWriter log;
  private GtidSet gtids = GtidSet.EMPTY;
  private long transactions;
  private long heartbeats;

  SalvageWriter(Salvages salvages, String id) throws IOException {
    this.salvages = salvages;
    this.id = id;
    this.file = new FileOutputStream(salvages.log(id).toFile());
    this.out = new DigestOutputStream(new BufferedOutputStream(file, 1 << 16), Digests.sha256());
    this.log = new BinlogWriter(out);
  }

  /** A GTID that it has already is passed over: a relay log can hold a transaction twice. */
  public void add(Transaction transaction) {
    String gtid = transaction.gtid();
    GtidSet own = gtid == null ? GtidSet.EMPTY : GtidSet.parse(gtid);
    if (gtid != null && gtids.contains(own)) {
      return;
    }
    try {
      log.add(transaction);
    } catch (IOException error) {
      throw salvages.unusable(error);
    }
    gtids = gtids.union(own);
    transactions++;
    heartbeats += Obstacles.isClients(transaction) ? 0 : 1;
  }

  public long transactions() {
    return transactions;
  }

  GtidSet gtids() {
    return gtids;
  }

  /**
   * Syncs the file, and then writes its receipt. For transactions that the server never executed.
   *
   * @param seen why a client may have seen one of them succeed; null if none can have
   */
  public Receipt finish(@Nullable String seen) {
    return finish(seen, 0, null);
  }

  Receipt finish(@Nullable String seen, long executed, @Nullable String gap) {
    try {
      out.flush();
      file.getFD().sync();
    } catch (IOException error) {
      throw salvages.unusable(error);
    }
    String digest = HexFormat.of().formatHex(out.getMessageDigest().digest());
    return salvages.keep(
        new Receipt(
            id,
            salvages.node(),
            System.currentTimeMillis(),
            new Receipt.Contents(transactions, heartbeats, gtids, log.size(), digest),
            transactions == heartbeats && gap == null ? null : seen,
            executed,
            gap,
            false,
            null));
  }

  @Override
  public void close() {
    try {
      file.close();
      if (salvages.receipt(id) == null) {
        Files.deleteIfExists(salvages.log(id));
      }
    } catch (IOException error) {
      throw salvages.unusable(error);
    }
  }
}
