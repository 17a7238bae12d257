package dev.baton.agent.salvage;

import dev.baton.agent.Failure;
import dev.baton.agent.binlog.BinlogReader;
import dev.baton.agent.binlog.FileHead;
import dev.baton.agent.binlog.Transaction;
import dev.baton.agent.mysql.Rewinds;
import dev.baton.agent.mysql.ServerFiles;
import dev.baton.agent.mysql.Session;
import dev.baton.policies.recorded.Tail;
import dev.baton.policies.value.BinlogPosition;
import dev.baton.policies.value.GtidSet;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds a tail in the logs of the server on this host, which must be standing still. */
public final class OwnLogs {
  /** Up to here, GTIDs are looked up as text, which spares parsing each one in a full log. */
  private static final int FEW = 50_000;

  private final List<Path> binlogs;
  private final List<Path> relayLogs;
  private final Rewinds.@Nullable ApplierPlace applier;
  private final long serverId;
  private long found;
  private boolean interleaved;
  private boolean restarted;
  private boolean writtenAfterRestart;

  public OwnLogs(Session session) throws SQLException {
    ServerFiles files = ServerFiles.read(session);
    Path relayIndex = Rewinds.relayIndex(session);
    this.binlogs = listed(files.dataDir(), files.binlogIndex());
    this.relayLogs = relayIndex == null ? List.of() : listed(files.dataDir(), relayIndex);
    this.applier = Rewinds.applierPlace(session);
    this.serverId = session.serverId();
  }

  private static List<Path> listed(Path data, Path index) {
    try {
      return Files.readAllLines(data.resolve(index)).stream().map(data::resolve).toList();
    } catch (IOException error) {
      throw Failure.failed(
          "cannot read the server's logs ("
              + Failure.rootCause(error)
              + "); let this user read them");
    }
  }

  /** {@code seen} says why a client may have seen one of them succeed, if one can have. */
  public Receipt save(Salvages salvages, String id, Tail tail, @Nullable String seen) {
    try (SalvageWriter writer = salvages.begin(id)) {
      scan(tail, writer::add);
      long executed = writer.transactions();
      GtidSet missing = GtidSet.EMPTY;
      if (tail.from() == null) {
        GtidSet unapplied = tail.extra().minus(tail.executed());
        if (!unapplied.isEmpty() && !relayLogs.isEmpty()) {
          saveRelayed(among(unapplied), writer);
        }
        missing = tail.extra().intersect(tail.executed()).minus(writer.gtids());
      }
      BinlogPosition relayedFrom = tail.relayedFrom();
      if (relayedFrom != null && applier != null) {
        saveUnapplied(applier, relayedFrom, writer);
      }
      String gap =
          !missing.isEmpty()
              ? missing.count() + " of them are no longer in its binary log"
              : interleaved ? "transactions that must stay were logged after them" : null;
      return writer.finish(
          seen == null && writtenAfterRestart ? "some were written after a restart" : seen,
          executed,
          gap);
    }
  }

  private void saveRelayed(Predicate<Transaction> wanted, SalvageWriter writer) {
    try (BinlogReader reader = BinlogReader.ofRelayLogs(relayLogs, 0, new BinlogPosition("", 0))) {
      reader.forEach(
          transaction -> {
            if (wanted.test(transaction)) {
              writer.add(transaction);
            }
          });
    }
  }

  private void saveUnapplied(
      Rewinds.ApplierPlace place, BinlogPosition beyond, SalvageWriter writer) {
    List<Path> rest =
        relayLogs.stream().dropWhile(log -> !log.endsWith(place.relay().file())).toList();
    if (rest.isEmpty()) {
      return;
    }
    BinlogPosition applied = appliedThrough(place, rest);
    try (BinlogReader reader =
        BinlogReader.ofRelayLogs(rest, place.relay().offset(), place.source())) {
      reader.forEach(
          transaction -> {
            BinlogPosition end = transaction.end();
            if (!beyond.reaches(end) && !applied.reaches(end) && !place.workers().contains(end)) {
              writer.add(transaction);
            }
          });
    }
  }

  /**
   * Only a transactional commit speaks for all before it: DDL may pass one that was rolled back.
   */
  private static BinlogPosition appliedThrough(Rewinds.ApplierPlace place, List<Path> rest) {
    BinlogPosition applied = place.source();
    try (BinlogReader reader = BinlogReader.ofRelayLogs(rest, place.relay().offset(), applied)) {
      for (Transaction next = reader.next(); next != null; next = reader.next()) {
        BinlogPosition end = next.end();
        if (place.workers().stream().noneMatch(worker -> worker.reaches(end))) {
          break;
        }
        if (next.kind() == Transaction.Kind.COMMIT && place.workers().contains(end)) {
          applied = end;
        }
      }
    }
    return applied;
  }

  /** How many transactions of the tail the binary logs hold. */
  long count(Tail tail) {
    scan(tail, transaction -> {});
    return found;
  }

  boolean areEncrypted() {
    return FileHead.isEncrypted(binlogs.get(binlogs.size() - 1));
  }

  /** As after a reset. */
  boolean areBlank() {
    try (BinlogReader reader = BinlogReader.of(binlogs, 0)) {
      return reader.next() == null;
    }
  }

  private void scan(Tail tail, Consumer<Transaction> take) {
    found = 0;
    BinlogPosition from = tail.from();
    GtidSet executed = tail.extra().intersect(tail.executed());
    if (from == null && executed.isEmpty()) {
      return;
    }
    Predicate<Transaction> wanted = from == null ? among(executed) : any -> true;
    int first = from == null ? firstWith(executed) : indexOf(from.file());
    for (int i = first; i < binlogs.size(); i++) {
      long offset = from != null && i == first ? from.offset() : 0;
      restarted |= offset == 0 && FileHead.of(binlogs.get(i)).beginsARun();
      try (BinlogReader reader = BinlogReader.of(List.of(binlogs.get(i)), offset)) {
        reader.forEach(transaction -> note(transaction, wanted.test(transaction), take));
        if (reader.beganInsideTransaction()) {
          throw Failure.failed("no transaction begins at " + from);
        }
      }
    }
  }

  /** A run after the last transaction that stays had no semi-sync to hold back its OKs. */
  private void note(Transaction transaction, boolean extra, Consumer<Transaction> take) {
    if (extra) {
      found++;
      writtenAfterRestart |= restarted && transaction.serverId() == serverId;
      take.accept(transaction);
    } else {
      interleaved |= found > 0;
      restarted = false;
    }
  }

  /** The last file that none of them precedes, or the first of the empty ones before that. */
  private int firstWith(GtidSet gtids) {
    int index = binlogs.size() - 1;
    while (index > 0
        && (!previous(index).intersect(gtids).isEmpty()
            || previous(index).equals(previous(index - 1)))) {
      index--;
    }
    return index;
  }

  private GtidSet previous(int index) {
    return FileHead.of(binlogs.get(index)).previous();
  }

  private int indexOf(String file) {
    for (int i = 0; i < binlogs.size(); i++) {
      if (binlogs.get(i).endsWith(file)) {
        return i;
      }
    }
    throw Failure.failed(file + " has been purged");
  }

  private static Predicate<Transaction> among(GtidSet gtids) {
    if (gtids.count() > FEW) {
      return each -> each.gtid() != null && gtids.contains(GtidSet.parse(each.gtid()));
    }
    Set<String> texts = gtids.gtids().collect(Collectors.toSet());
    return each -> each.gtid() != null && texts.contains(each.gtid());
  }
}
