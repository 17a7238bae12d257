package dev.baton.orchestrator;

import dev.baton.agent.Failure;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.mysql.Endpoint;
import dev.baton.agent.mysql.Glances;
import dev.baton.agent.salvage.OwnLogs;
import dev.baton.agent.salvage.Receipt;
import dev.baton.agent.salvage.Salvages;
import dev.baton.agent.store.ClusterStore;
import dev.baton.agent.store.SalvageStore;
import dev.baton.policies.leader.NodeChanges;
import dev.baton.policies.leader.World;
import dev.baton.policies.observed.Report;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.Positions;
import dev.baton.policies.recorded.Rewind;
import dev.baton.policies.recorded.Standing;
import dev.baton.policies.recorded.Tail;
import dev.baton.policies.value.GtidSet;
import dev.baton.policies.value.NodeName;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.UserPrincipal;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What a node holds outside the cluster's history, and a rebuild would erase. */
final class Leftovers {
  private static final long READ_MILLIS = 10_000;
  private static final long SAVE_MILLIS = 3_600_000;

  private final HostConfig config;
  private final ClusterStore store;
  private final World world;
  private final NodeName node;
  private final boolean discard;
  private final @Nullable Rewind rewind;
  private final GtidSet outside;

  /** Refuses if there is something that cannot be saved from here, and may not go. */
  Leftovers(HostConfig config, ClusterStore store, World world, NodeName node, boolean discard) {
    this.config = config;
    this.store = store;
    this.world = world;
    this.node = node;
    this.discard = discard;
    Standing.Absence absence = world.record().standing(node).absence();
    this.rewind = absence == null ? null : absence.rewind();
    this.outside = NodeChanges.outside(world, node);
    Report report = world.report(node);
    if (rewind != null
        && rewind.pending()
        && report != null
        && report.problems().isEmpty()
        && !world.record().marks(node).onLeave()) {
      throw Failure.refused(
          node + " is being rewound by its daemon, and may need no rebuild; see 'baton status'");
    }
    requireSafe(outside);
  }

  private boolean byPosition() {
    return world.reign().positions() != null;
  }

  private @Nullable Receipt receipt() {
    return new SalvageStore(store.zoo())
        .receipts().stream()
            .filter(receipt -> rewind != null && receipt.id().equals(rewind.salvage()))
            .findAny()
            .orElse(null);
  }

  /** Without GTIDs, a node is clear only once it has been placed in the primary's log. */
  private boolean mayHoldMore(GtidSet held) {
    Positions positions = world.reign().positions();
    return !held.isEmpty()
        || (positions != null
            && (world.record().standing(node).absence() != null
                || positions.unplaced().containsKey(node)));
  }

  private boolean isUnsaved(GtidSet held) {
    return mayHoldMore(held)
        && (rewind == null
            || receipt() == null
            || !(byPosition() || rewind.tail().extra().contains(held)));
  }

  /** Why this process cannot save them, or null if it can. */
  private @Nullable String obstacle() {
    if (byPosition() && rewind == null) {
      return "let it run in service, with its daemon, until 'baton salvage list' has them";
    }
    if (!node.equals(config.node())) {
      return "run this on " + node + ", where its logs are";
    }
    try {
      // The daemon could not add to a directory that somebody else had made.
      UserPrincipal owner = Files.getOwner(config.stateDir());
      return owner.equals(Files.getOwner(Path.of("/proc/self")))
          ? null
          : "run this as " + owner.getName() + ", who owns state_dir";
    } catch (IOException error) {
      return "mend state_dir (" + Failure.rootCause(error) + ")";
    }
  }

  private void requireSafe(GtidSet held) {
    if (!discard && isUnsaved(held) && obstacle() != null) {
      throw Failure.refused(
          node
              + (byPosition() ? " may hold" : " holds")
              + " transactions that the primary lacks, and they are not saved; "
              + obstacle()
              + ", or add --discard");
    }
  }

  List<String> plan() {
    if (!mayHoldMore(outside)) {
      return List.of();
    }
    return List.of(
        rewind != null && !isUnsaved(outside)
            ? "keep salvage " + rewind.salvage() + ", which has what only " + node + " holds"
            : (obstacle() == null ? "save as salvage" : "DISCARD")
                + " the transactions that only "
                + node
                + " holds"
                + (byPosition() ? "" : " (" + outside + ")"));
  }

  /** On a server that stands still. Somebody may have written to it since the plan was made. */
  void save(Remote server, Consumer<String> progress) {
    Snapshot own = server.call(READ_MILLIS, Glances::read);
    GtidSet held = outside;
    if (!byPosition()) {
      try (Remote primary = new Remote(Endpoint.of(config, world.member(world.primary())))) {
        held =
            held.union(
                own.held()
                    .without(world.reign().uuid())
                    .minus(primary.call(READ_MILLIS, Glances::read).executed()));
      }
    }
    requireSafe(held);
    if (isUnsaved(held) && obstacle() == null) {
      Tail tail = byPosition() && rewind != null ? rewind.tail() : Tail.of(own.executed(), held);
      String id =
          node
              + "-"
              + world.reign().term()
              + "-"
              + Overview.requireRecord(config, store.read()).revision();
      Salvages salvages = new Salvages(config, new SalvageStore(store.zoo())::publish);
      if (salvages.receipt(id) == null) {
        server.call(
            SAVE_MILLIS,
            session ->
                new OwnLogs(session)
                    .save(
                        salvages,
                        id,
                        tail,
                        "a rebuild saved them, and cannot tell who wrote them"));
      }
      progress.accept("saved salvage " + id);
    }
  }
}
