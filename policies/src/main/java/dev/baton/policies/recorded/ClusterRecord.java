package dev.baton.policies.recorded;

import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Sorted;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The one versioned record of a cluster. It is written before anything is done.
 *
 * @param epoch the leadership that last took it over
 * @param revision rises with each decision that changes it
 */
public record ClusterRecord(
    long epoch,
    long revision,
    Reign reign,
    Quorum quorum,
    Map<NodeName, Standing> standings,
    Map<NodeName, Marks> marks,
    @Nullable Operation operation,
    Tally tally,
    Agenda agenda) {

  /**
   * What outlives an operation.
   *
   * @param lastTicket the last request taken, so that none runs twice
   * @param lastFailoverAt when the last automatic failover completed; 0 for never
   */
  public record Tally(long operations, long lastTicket, long lastFailoverAt) {}

  public ClusterRecord {
    standings = Sorted.copy(standings);
    marks = Sorted.copy(marks);
  }

  /**
   * Takes over a running primary. Nothing is proved yet, but semi-sync that it already has stays
   * on.
   */
  public static ClusterRecord adopt(
      NodeName primary, Snapshot server, long term, long operationsSoFar) {
    Reign reign = Reign.adopt(term, primary, server);
    int asked = server.semiSync().source() ? server.semiSync().waitCount() : 0;
    Quorum quorum = new Quorum(0, asked, Map.of(), Set.of());
    return new ClusterRecord(
        0,
        1,
        reign,
        quorum,
        Map.of(),
        Map.of(),
        null,
        new Tally(operationsSoFar, -1, 0),
        Agenda.EMPTY);
  }

  /**
   * After a second adoption, any node of the earlier record may still be acknowledging, and the
   * threads that Baton stopped there are not an operator's doing.
   */
  public ClusterRecord succeeding(ClusterRecord earlier) {
    Reign old = earlier.reign;
    Map<NodeName, Standing> carried = new TreeMap<>();
    earlier.standings.forEach(
        (node, standing) ->
            carried.put(
                node,
                standing.state() == Standing.State.QUARANTINED
                    ? standing
                    : standing.attaching().withAbsence(null)));
    carried.put(
        old.primary(),
        Standing.ofFormer(old)
            .withAbsence(
                new Standing.Absence(old.term(), old.primary(), old.uuid(), reign.floor())));
    carried.remove(primary());
    Set<NodeName> strays = new TreeSet<>(carried.keySet());
    strays.addAll(earlier.quorum.strays());
    strays.removeIf(node -> !earlier.hasOwnLogin(node));
    Quorum next = new Quorum(quorum.waitCount(), quorum.asked(), quorum.ackers(), strays);
    return new ClusterRecord(
        epoch, revision, reign, next, carried, earlier.marks, operation, tally, agenda);
  }

  public NodeName primary() {
    return reign.primary();
  }

  /** Clients are waiting for the operation under way. */
  public boolean closesWrites() {
    return operation != null && operation.phase().closesWrites();
  }

  public RecordMark mark() {
    return new RecordMark(reign.term(), revision);
  }

  public Standing standing(NodeName node) {
    return standings.getOrDefault(node, Standing.UNATTACHED);
  }

  /** Otherwise it may acknowledge under a login from before Baton, which cannot be locked. */
  public boolean hasOwnLogin(NodeName node) {
    return node.equals(primary())
        || standing(node).incarnation() != null
        || quorum.strays().contains(node);
  }

  public Marks marks(NodeName node) {
    return marks.getOrDefault(node, Marks.NONE);
  }

  /** Baton sends it nothing. An acker never is: it has to be silenced, whatever it is marked. */
  public boolean leavesAlone(NodeName node) {
    return marks(node).detached() && !quorum.ackers().containsKey(node);
  }

  public ClusterRecord withMarks(NodeName node, Marks next) {
    return new ClusterRecord(
        epoch,
        revision,
        reign,
        quorum,
        standings,
        Sorted.with(marks, node, next.equals(Marks.NONE) ? null : next),
        operation,
        tally,
        agenda);
  }

  /** Raises a doubt about a node's rows, which only a later comparison or a rebuild lifts. */
  public ClusterRecord withUnverified(NodeName node, String reason) {
    return withMarks(node, marks(node).withUnverified(new Marks.Unverified(reason, revision + 1)));
  }

  public ClusterRecord withEpoch(long next) {
    return new ClusterRecord(
        next, revision, reign, quorum, standings, marks, operation, tally, agenda);
  }

  public ClusterRecord withRevision(long next) {
    return new ClusterRecord(
        epoch, next, reign, quorum, standings, marks, operation, tally, agenda);
  }

  public ClusterRecord with(Reign next) {
    return new ClusterRecord(
        epoch, revision, next, quorum, standings, marks, operation, tally, agenda);
  }

  public ClusterRecord with(Quorum next) {
    return new ClusterRecord(
        epoch, revision, reign, next, standings, marks, operation, tally, agenda);
  }

  public ClusterRecord with(Tally next) {
    return new ClusterRecord(
        epoch, revision, reign, quorum, standings, marks, operation, next, agenda);
  }

  public ClusterRecord with(Agenda next) {
    return new ClusterRecord(
        epoch, revision, reign, quorum, standings, marks, operation, tally, next);
  }

  public ClusterRecord withStanding(NodeName node, @Nullable Standing next) {
    return new ClusterRecord(
        epoch,
        revision,
        reign,
        quorum,
        Sorted.with(standings, node, next),
        marks,
        operation,
        tally,
        agenda);
  }

  public ClusterRecord withOperation(@Nullable Operation next) {
    return new ClusterRecord(epoch, revision, reign, quorum, standings, marks, next, tally, agenda);
  }
}
