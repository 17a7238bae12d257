package dev.baton.policies.sim;

import dev.baton.policies.value.GtidSet;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Transactions in order: a binary log or a relay log. */
final class Log {
  final List<Txn> txns = new ArrayList<>();

  /** The ids of the clients' writes in it. */
  final BitSet writes = new BitSet();

  private final BitSet slots = new BitSet();
  private final Map<Long, Long> beats = new HashMap<>();
  private Map<Long, Long> beatsCopy;
  private long term;
  private GtidSet gtids = GtidSet.EMPTY;
  private int folded;

  void add(Txn txn) {
    txns.add(txn);
    slots.set(txn.slot());
    if (txn.kind() == Txn.Kind.WRITE) {
      writes.set(txn.id());
    } else if (txn.kind() == Txn.Kind.HEARTBEAT) {
      beats.merge(txn.term(), 1L, Long::sum);
      beatsCopy = null;
      term = Math.max(term, txn.term());
    }
  }

  int size() {
    return txns.size();
  }

  boolean hasGtid(int slot) {
    return slots.get(slot);
  }

  Log prefix(int size) {
    Log copy = new Log();
    txns.subList(0, size).forEach(copy::add);
    return copy;
  }

  long term() {
    return term;
  }

  Map<Long, Long> beats() {
    if (beatsCopy == null) {
      beatsCopy = new HashMap<>(beats);
    }
    return beatsCopy;
  }

  GtidSet gtids() {
    while (folded < size()) {
      Txn first = txns.get(folded++);
      int last = first.number();
      while (folded < size()
          && txns.get(folded).origin() == first.origin()
          && txns.get(folded).number() == last + 1) {
        folded++;
        last++;
      }
      gtids = gtids.union(GtidSet.of(Txn.UUIDS.get(first.origin()), first.number(), last));
    }
    return gtids;
  }
}
