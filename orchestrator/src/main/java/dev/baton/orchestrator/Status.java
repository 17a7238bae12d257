package dev.baton.orchestrator;

import dev.baton.policies.leader.Assessment;
import dev.baton.policies.leader.Outlook;
import dev.baton.policies.leader.World;
import dev.baton.policies.observed.Channel;
import dev.baton.policies.observed.Lagging;
import dev.baton.policies.observed.Report;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.Marks;
import dev.baton.policies.recorded.Operation;
import dev.baton.policies.recorded.Standing;
import dev.baton.policies.value.BinlogPosition;
import dev.baton.policies.value.GtidSet;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Spelling;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The state of a cluster, in the shape that {@code status --json} promises. */
public record Status(
    String cluster,
    boolean healthy,
    NodeName primary,
    @Nullable NodeName leader,
    long term,
    int waitCount,
    boolean paused,
    @Nullable String operation,
    Readiness failover,
    List<String> problems,
    List<String> notes,
    List<Node> nodes) {

  /** What would happen if the primary died now. */
  public record Readiness(
      boolean ready,
      @Nullable NodeName candidate,
      boolean lossless,
      @Nullable String leftBehind,
      List<String> blockers) {}

  /**
   * One member. What could not be read is null.
   *
   * @param unverified why its rows are in doubt
   * @param ageSeconds of the reading that the rest comes from
   */
  public record Node(
      NodeName name,
      String address,
      String role,
      @Nullable NodeName source,
      boolean acker,
      @Nullable Double lagSeconds,
      @Nullable Long secondsBehindSource,
      @Nullable GtidSet gtidExecuted,
      @Nullable GtidSet gtidReceived,
      @Nullable String receiver,
      @Nullable String applier,
      @Nullable BinlogPosition receivedPosition,
      @Nullable BinlogPosition appliedPosition,
      @Nullable String unverified,
      @Nullable Lag lagging,
      @Nullable Double ageSeconds,
      List<String> problems) {}

  /** Why a replica lags, and how long it needs; that is null while it is not gaining. */
  public record Lag(String cause, String detail, @Nullable Long catchUpMillis) {}

  public static Status of(String cluster, Overview overview) {
    World world = overview.world();
    Assessment assessment = Assessment.of(world);
    Operation.Plan plan = assessment.outlook() instanceof Outlook.Ready ready ? ready.plan() : null;
    Operation operation = world.record().operation();
    List<Node> nodes = new ArrayList<>();
    assessment
        .nodeProblems()
        .forEach((name, problems) -> nodes.add(node(overview, name, problems)));
    return new Status(
        cluster,
        assessment.healthy(),
        world.primary(),
        overview.leader(),
        world.reign().term(),
        world.quorum().waitCount(),
        world.paused(),
        operation == null ? null : Spelling.of(operation.request().kind()),
        new Readiness(
            plan != null,
            plan == null ? null : plan.candidate(),
            assessment.lossless(),
            plan == null ? null : plan.leftBehind(),
            assessment.outlook().blockers()),
        assessment.problems(),
        assessment.notes(),
        nodes);
  }

  private static String role(World world, NodeName name) {
    Marks.Leave leave = world.record().marks(name).leave();
    if (leave != null) {
      return switch (leave.purpose()) {
        case MAINTENANCE -> "maintenance";
        case REBUILD -> "rebuilding";
        case REMOVAL -> "removing";
      };
    }
    if (world.record().standing(name).pendingRewind() != null) {
      return "rewinding";
    }
    return Assessment.isQuarantined(world, name) ? "quarantined" : "replica";
  }

  private static Node node(Overview overview, NodeName name, List<String> problems) {
    World world = overview.world();
    boolean byPosition = world.reign().byPosition();
    Marks.Unverified doubt = world.record().marks(name).unverified();
    boolean primary = name.equals(world.primary());
    boolean quarantined = world.record().standing(name).state() == Standing.State.QUARANTINED;
    Snapshot snapshot = world.snapshot(name);
    Channel channel = snapshot == null || primary ? null : snapshot.channel();
    Report report = world.report(name);
    Long lag = report == null || primary || quarantined ? null : report.lagMillis();
    Lagging lagging = report == null || lag == null ? null : report.lagging();
    return new Node(
        name,
        world.member(name).address(),
        primary ? "primary" : role(world, name),
        snapshot == null || primary || quarantined ? null : world.sourceOf(snapshot),
        world.quorum().ackers().containsKey(name),
        lag == null ? null : lag / 1_000.0,
        channel == null ? null : channel.secondsBehind(),
        snapshot == null || byPosition ? null : snapshot.executed(),
        channel == null || byPosition ? null : channel.received(),
        channel == null ? null : Spelling.of(channel.receiver()),
        channel == null ? null : channel.applying() ? "running" : "stopped",
        channel == null ? null : channel.read(),
        channel == null ? null : channel.applied(),
        doubt == null ? null : doubt.reason(),
        lagging == null
            ? null
            : new Lag(Spelling.of(lagging.cause()), lagging.detail(), lagging.catchUpMillis()),
        snapshot == null ? null : overview.ageMillis().getOrDefault(name, 0L) / 1_000.0,
        problems);
  }
}
