package dev.baton.orchestrator;

import dev.baton.agent.Failure;
import dev.baton.agent.StateDirectory;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.mysql.Endpoint;
import dev.baton.agent.mysql.Errors;
import dev.baton.agent.mysql.Installer;
import dev.baton.agent.mysql.Line;
import dev.baton.agent.mysql.Snapshots;
import dev.baton.agent.store.ClusterStore;
import dev.baton.agent.store.View;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.recorded.RecordMark;
import dev.baton.policies.value.GtidSet;
import dev.baton.policies.value.NodeName;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Decides what {@code init} makes of a server: the primary of a new term, or a member. It refuses
 * whatever would give the cluster a second primary, or one that lacks writes.
 */
final class Admission {
  private static final long READ_MILLIS = 3_000;

  private record Peer(long serverId, Snapshot snapshot) {}

  private final HostConfig config;
  private final NodeName self;
  private final RecordMark remembered;
  private final View view;
  private final Map<NodeName, Peer> peers = new TreeMap<>();

  Admission(HostConfig config, ClusterStore store) throws InterruptedException {
    this.config = config;
    this.self = config.node();
    // Before the record, which would otherwise look out of date.
    this.remembered = new StateDirectory(config).seen();
    this.view = store.read();
    for (Member other : view.members().values()) {
      if (!other.name().equals(self)) {
        meet(other);
      }
    }
  }

  private void meet(Member other) throws InterruptedException {
    Endpoint endpoint = Endpoint.of(config, other);
    try (Line line = new Line("peer", endpoint)) {
      peers.put(
          other.name(),
          line.call(
              READ_MILLIS,
              session -> new Peer(session.serverId(), Snapshots.read(session, false))));
    } catch (SQLException error) {
      if (Errors.isDenied(error)) {
        throw Errors.failure(endpoint, error);
      }
    }
  }

  View view() {
    return view;
  }

  /** Refuses a server, a name or an address that is another member's. */
  void checkIdentity(Installer.Findings server) {
    String address = config.member().address();
    for (Member other : view.members().values()) {
      Peer peer = peers.get(other.name());
      if (other.name().equals(self)) {
        if (!other.address().equals(address) && view.reports(0).containsKey(self)) {
          throw Failure.refused(
              self + " is the running member at " + other.address() + "; check node");
        }
      } else if (other.address().equals(address)) {
        throw Failure.refused(address + " is the member " + other.name() + " already; check node");
      } else if (peer != null && peer.snapshot().uuid().equals(server.uuid())) {
        throw Failure.refused(
            "this server has the server_uuid of "
                + other.name()
                + "; check node, or remove a copied auto.cnf");
      } else if (peer != null && peer.serverId() == server.serverId()) {
        throw Failure.refused(
            "this server has the server_id of "
                + other.name()
                + ", so neither could follow the other; change it");
      }
    }
  }

  /** Whether the server, read after the other members, is to be the primary of a new term. */
  boolean founds(Installer.Findings server) {
    ClusterRecord record = view.record();
    boolean looksPrimary =
        server.writable()
            && !server.receiving()
            && (server.sourceUuid() == null || server.installed());
    RecordMark latest = latestMark(server);
    if (record == null || latest.isAfter(record.mark())) {
      if (!looksPrimary) {
        throw Failure.refused(
            config.cluster()
                + (record == null ? " has no record yet" : " has an outdated record")
                + " and "
                + self
                + (server.writable() ? " is set up as a replica" : " is read-only")
                + "; run 'baton init' on the primary first, once that is writable");
      }
      // A term can be recorded and never get a heartbeat, so servers count for more than memory.
      long term =
          peers.values().stream()
              .mapToLong(peer -> peer.snapshot().term())
              .max()
              .orElse(latest.term());
      if (term > server.term()) {
        throw Failure.refused(
            self
                + " has only seen term "
                + server.term()
                + " of "
                + term
                + "; run 'baton init' on the latest primary");
      }
      refuseRival();
      refuseLoss(server, GtidSet.EMPTY);
      return true;
    }
    boolean reigns = record.reign().uuid().equals(server.uuid());
    if (reigns && looksPrimary && record.reign().byPosition() == server.gtids()) {
      // A migration to or from GTIDs has ended.
      peers.forEach(
          (name, peer) -> {
            if ((peer.snapshot().log() == null) != server.gtids()) {
              throw Failure.refused(
                  name
                      + " and "
                      + self
                      + " differ in whether gtid_mode is ON; finish the migration on every server"
                      + " first");
            }
          });
      refuseRival();
      return true;
    }
    if (!reigns && record.reign().byPosition() == server.gtids()) {
      throw Failure.refused(
          self
              + (server.gtids()
                  ? " has gtid_mode=ON and the cluster replicates by position"
                  : " lacks gtid_mode=ON and the cluster replicates by GTID")
              + "; give every server the same mode, and run 'baton init' on the primary first");
    }
    if (view.isPaused() && looksPrimary && (!reigns || record.operation() != null)) {
      // An operator has promoted it by hand.
      refuseRival();
      refuseLoss(server, record.reign().floor());
      return true;
    }
    if (record.primary().equals(self) && !reigns) {
      throw Failure.refused(
          self + " is the name of the primary, which is another server; check node");
    }
    return false;
  }

  private void refuseRival() {
    peers.forEach(
        (name, peer) -> {
          if (peer.snapshot().open()) {
            throw Failure.refused(
                "both "
                    + self
                    + " and "
                    + name
                    + " take writes; set super_read_only on the one that is not the primary");
          }
        });
  }

  /** What a member of an earlier term holds was left behind; an unknown origin is errant. */
  private void refuseLoss(Installer.Findings server, GtidSet floor) {
    if (!server.gtids()) {
      peers.forEach(
          (name, peer) -> {
            if (peer.snapshot().term() >= server.term()
                && peer.snapshot().beatAt() > server.beatAt()) {
              throw Failure.refused(
                  self
                      + " is behind "
                      + name
                      + " and so cannot be the primary; let it catch up, or make it read-only to"
                      + " join as a replica");
            }
          });
      return;
    }
    GtidSet known = floor;
    for (Peer peer : peers.values()) {
      if (peer.snapshot().term() >= server.term()) {
        known = known.union(peer.snapshot().held().fromOriginsOf(server.executed()));
      }
    }
    GtidSet missing = known.minus(server.executed());
    if (!missing.isEmpty()) {
      throw Failure.refused(
          self
              + " lacks "
              + missing
              + " and so cannot be the primary; let it catch up, or make it read-only to join as a"
              + " replica");
    }
  }

  long nextTerm(Installer.Findings server) {
    return Math.max(latestMark(server).term(), recordedTerm()) + 1;
  }

  /** 0 with no record. */
  long recordedTerm() {
    ClusterRecord record = view.record();
    return record == null ? 0 : record.reign().term();
  }

  private RecordMark latestMark(Installer.Findings server) {
    List<RecordMark> marks = new ArrayList<>(List.of(remembered, new RecordMark(server.term(), 0)));
    peers.values().forEach(peer -> marks.add(new RecordMark(peer.snapshot().term(), 0)));
    view.reports(0).values().forEach(heard -> marks.add(heard.report().seen()));
    return marks.stream().reduce(RecordMark.NONE, (a, b) -> b.isAfter(a) ? b : a);
  }

  /** The member that a replica is cascaded from, if any. */
  @Nullable NodeName upstream(Installer.Findings server, NodeName primary) {
    Member known = view.members().get(self);
    if (known != null) {
      return known.upstream();
    }
    for (Map.Entry<NodeName, Peer> peer : peers.entrySet()) {
      if (peer.getValue().snapshot().uuid().equals(server.sourceUuid())) {
        return peer.getKey().equals(primary) || !server.receiving() ? null : peer.getKey();
      }
    }
    // After ZooKeeper was wiped, a server that was Baton's may point at an earlier primary.
    if (server.term() == 0) {
      throw Failure.refused(
          self
              + " does not replicate from a reachable member of "
              + config.cluster()
              + " on its default channel; start that replication, or run 'baton init' on its source"
              + " first");
    }
    return null;
  }
}
