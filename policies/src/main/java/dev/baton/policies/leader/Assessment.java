package dev.baton.policies.leader;

import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.observed.Survey;
import dev.baton.policies.recorded.Operation;
import dev.baton.policies.recorded.Pause;
import dev.baton.policies.recorded.Policy;
import dev.baton.policies.recorded.Standing;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Spelling;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The state of a cluster as an operator needs it, from the functions that the leader decides by.
 *
 * @param outlook what would happen if the primary died now
 * @param problems what is wrong with the cluster as a whole
 * @param notes what is worth knowing and is not wrong
 */
public record Assessment(
    boolean healthy,
    Outlook outlook,
    List<String> problems,
    List<String> notes,
    Map<NodeName, List<String>> nodeProblems) {

  public static Assessment of(World world) {
    Map<NodeName, List<String>> nodeProblems = new TreeMap<>();
    for (NodeName node : world.members().keySet()) {
      nodeProblems.put(node, NodeProblems.of(world, node));
    }
    Outlook outlook = outlook(world);
    List<String> problems = problems(world);
    boolean healthy =
        problems.isEmpty()
            && nodeProblems.values().stream().allMatch(List::isEmpty)
            && (world.settings().waitCount() == 0 || isLossless(outlook));
    return new Assessment(healthy, outlook, problems, notes(world), nodeProblems);
  }

  /** False again once it is rewound, lest an operator rebuild a node that is about to rejoin. */
  public static boolean isQuarantined(World world, NodeName node) {
    return world.record().standing(node).state() == Standing.State.QUARANTINED
        && !Rewinding.isCleared(world, node);
  }

  public boolean lossless() {
    return isLossless(outlook);
  }

  private static boolean isLossless(Outlook outlook) {
    return outlook instanceof Outlook.Ready ready && ready.plan().leftBehind() == null;
  }

  private static Outlook outlook(World world) {
    String stale = Staleness.of(world);
    if (stale != null) {
      return Outlook.blocked(stale);
    }
    if (world.paused()) {
      return Outlook.blocked("the cluster is paused; 'baton resume' ends that");
    }
    if (world.replicas().stream().noneMatch(world.contenders()::contains)) {
      return Outlook.blocked("no daemon runs on a replica's host");
    }
    boolean restarted = world.snapshot(world.primary()) != null && world.reigning() == null;
    return Succession.anticipateAutomatic(world, restarted);
  }

  private static List<String> problems(World world) {
    List<String> problems = new ArrayList<>();
    String stale = Staleness.of(world);
    if (stale != null) {
      problems.add(stale);
    }
    Operation operation = world.record().operation();
    if (operation != null) {
      problems.add(
          "a "
              + Spelling.of(operation.request().kind())
              + " is under way: "
              + operation.step().note());
    }
    Snapshot primary = world.reigning();
    if (primary != null && Ackers.hasStrangers(world, primary)) {
      problems.add(
          "a semi-sync replica that is no member acknowledges commits; run 'baton init' there,"
              + " or switch its semi-sync off");
    }
    int wanted = world.settings().waitCount();
    int proved = world.quorum().waitCount();
    if (proved < wanted) {
      problems.add(
          "writes have "
              + proved
              + " of the "
              + wanted
              + " copies wanted off the primary"
              + (proved == 0 ? ", so losing its data loses acknowledged writes" : ""));
    }
    Survey survey = primary == null ? null : primary.survey();
    if (primary != null
        && survey != null
        && survey.ackingReaders() < primary.semiSync().guaranteed()) {
      problems.add(
          "commits are blocked: they wait for "
              + primary.semiSync().guaranteed()
              + " ackers and "
              + survey.ackingReaders()
              + " are connected");
    }
    return problems;
  }

  private static List<String> notes(World world) {
    List<String> notes = new ArrayList<>();
    Pause pause = world.pause();
    if (pause != null && world.paused()) {
      notes.add(pause.describe(world.now()));
    }
    if (world.settings().waitCount() == 0) {
      notes.add("semi_sync.wait_count is 0: an acknowledged write may exist on the primary alone");
    } else if (world.keepsWritingAlone()) {
      notes.add("with no acker left, the primary keeps writing on one copy (semi_sync.when_alone)");
    }
    if (world.settings().policy() == Policy.AVAILABILITY_FIRST) {
      notes.add("failover.policy is availability-first: a failover may leave writes behind");
    }
    String cooldown = Failover.cooldown(world);
    if (cooldown != null) {
      notes.add(cooldown + ", unless the primary is provably dead");
    }
    Snapshot primary = world.reigning();
    Survey survey = primary == null ? null : primary.survey();
    if (survey != null && !survey.preparedXa().isEmpty()) {
      notes.add("prepared XA transactions: " + Spelling.list(survey.preparedXa()));
    }
    return notes;
  }
}
