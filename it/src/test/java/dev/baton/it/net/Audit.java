package dev.baton.it.net;

import dev.baton.it.Servers;
import dev.baton.orchestrator.sandbox.Acknowledgements;
import dev.baton.orchestrator.sandbox.Acknowledgements.Ack;
import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Ledger;
import java.util.List;
import java.util.stream.Collectors;

/** Holds the servers to what the clients were told. */
final class Audit {
  private final Ledger ledger;
  private int audited;

  Audit(Ledger ledger) {
    this.ledger = ledger;
  }

  /** Checks what was acknowledged since the last call, so that its cost does not grow. */
  void checkRecent(Host primary) {
    List<Ack> all = ledger.acknowledgements().all();
    check(all.subList(audited, all.size()), primary);
    audited = all.size();
  }

  /** Stops the clients; checks every write, and that all servers hold the same rows. */
  void checkAll(Host primary, List<Host> replicas) {
    ledger.close();
    check(ledger.acknowledgements().all(), primary);
    Servers.awaitReplicated(primary, replicas);
    String expected = checksum(primary);
    for (Host replica : replicas) {
      if (!checksum(replica).equals(expected)) {
        throw new AssertionError("the checksums of " + replica + " and " + primary + " differ");
      }
    }
  }

  private static void check(List<Ack> acks, Host primary) {
    Acknowledgements told = new Acknowledgements(acks);
    long first =
        acks.stream()
            .mapToLong(Ack::id)
            .min()
            .orElseThrow(() -> new AssertionError("no write succeeded"));
    List<String> held = primary.mysqld().column("SELECT id FROM shop.orders WHERE id >= ?", first);
    requireNone(
        told.missingFrom(held.stream().map(Long::valueOf).collect(Collectors.toSet())),
        "are missing on " + primary);
    requireNone(told.overlapping(), "came from a second primary");
  }

  private static void requireNone(List<Ack> wrong, String what) {
    if (!wrong.isEmpty()) {
      throw new AssertionError(
          wrong.size() + " acknowledged writes " + what + ", first " + wrong.get(0));
    }
  }

  private static String checksum(Host host) {
    return host.mysqld().rows("CHECKSUM TABLE shop.orders").get(0).get("Checksum");
  }
}
