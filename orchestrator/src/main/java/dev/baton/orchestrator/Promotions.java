package dev.baton.orchestrator;

import dev.baton.agent.Failure;
import dev.baton.policies.leader.Outlook;
import dev.baton.policies.leader.Requests;
import dev.baton.policies.leader.World;
import dev.baton.policies.observed.Survey;
import dev.baton.policies.recorded.Operation;
import dev.baton.policies.recorded.Policy;
import dev.baton.policies.recorded.Request;
import dev.baton.policies.recorded.Setting;
import dev.baton.policies.recorded.Settings;
import dev.baton.policies.value.Durations;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Spelling;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Plans a switchover or a failover, for the command line and the API. {@link Errand} runs it. */
public final class Promotions {
  private Promotions() {}

  /**
   * What an operator asks for.
   *
   * @param overrides settings that hold for this promotion alone
   */
  public record Wish(
      Request.Kind kind,
      @Nullable NodeName to,
      Map<Setting, String> overrides,
      boolean acceptLoss) {
    public Wish {
      apply(overrides, Settings.DEFAULTS);
    }
  }

  /** The request, and the plan to agree to before it is sent. */
  public record Proposal(Request request, NodeName candidate, List<String> steps) {}

  /** Throws if it cannot go ahead. */
  public static Proposal propose(Overview overview, Wish wish) {
    World world = overview.world();
    NodeName to = wish.to();
    if (to != null && !world.members().containsKey(to)) {
      throw Failure.usage(
          "there is no node '"
              + to
              + "'; the members are "
              + Spelling.list(world.members().keySet()));
    }
    if (overview.leader() == null) {
      throw Failure.refused("no daemon leads the cluster; start 'baton daemon' on its hosts");
    }
    Request request =
        Request.of(
            wish.kind(), world.reign().term(), to, apply(wish.overrides(), world.settings()));
    return wish.kind() == Request.Kind.SWITCHOVER
        ? switchover(world, request)
        : failover(world, wish.acceptLoss() ? request.acceptingLoss() : request);
  }

  private static Settings apply(Map<Setting, String> overrides, Settings settings) {
    Settings changed = settings;
    try {
      for (Map.Entry<Setting, String> override : overrides.entrySet()) {
        changed = changed.with(override.getKey(), override.getValue());
      }
      return changed;
    } catch (IllegalArgumentException wrong) {
      throw Failure.usage(String.valueOf(wrong.getMessage()));
    }
  }

  private static Proposal switchover(World world, Request request) {
    NodeName candidate = require(Requests.preview(world, request), "").candidate();
    List<String> steps = new ArrayList<>();
    steps.add(
        "wait until the lag of "
            + candidate
            + (request.to() == null ? ", now the best candidate," : "")
            + " is under "
            + Durations.format(request.maxLagMillis()));
    steps.add(
        "make "
            + world.primary()
            + " read-only and drain "
            + candidate
            + ", or go back within "
            + Durations.format(request.maxPauseMillis()));
    steps.add("open " + candidate + " for writes, and repoint the others to it");
    if (request.policy() == Policy.AVAILABILITY_FIRST) {
      steps.add(
          "if that lag is over "
              + world.settings().text(Setting.BUDGET)
              + ", fence "
              + world.primary()
              + " and open "
              + candidate
              + " without waiting: acknowledged writes are then LEFT BEHIND as salvage");
    }
    for (NodeName node : Requests.detoured(world, candidate)) {
      steps.add(
          "let "
              + node
              + " catch up through another member first: "
              + candidate
              + " has purged transactions that it needs");
    }
    Survey survey = world.observation(world.primary()).lastSurvey();
    if (survey != null && !survey.preparedXa().isEmpty()) {
      steps.add(
          "close the sessions on "
              + world.primary()
              + ", and leave these prepared XA transactions undecided: "
              + Spelling.list(survey.preparedXa()));
    }
    return new Proposal(request, candidate, steps);
  }

  private static Proposal failover(World world, Request request) {
    String advice = "";
    if (Requests.preview(world, request.acceptingLoss()) instanceof Outlook.Ready lossy) {
      advice = "; --accept-loss would " + outcome(world, lossy.plan());
    }
    Operation.Plan plan = require(Requests.preview(world, request), advice);
    List<String> steps = new ArrayList<>();
    if (world.reigning() != null) {
      steps.add(
          "fence "
              + world.primary()
              + ", which still answers, and close its sessions (a switchover is gentler)");
    }
    steps.add("stop every replica's receiver, and find the most that any holds");
    steps.add(outcome(world, plan));
    return new Proposal(request, plan.candidate(), steps);
  }

  private static String outcome(World world, Operation.Plan plan) {
    return "promote "
        + plan.candidate()
        + (plan.waitCount() < world.settings().waitCount()
            ? " with a wait count of " + plan.waitCount()
            : "")
        + (plan.leftBehind() == null
            ? ", losing nothing"
            : ", leaving behind " + plan.leftBehind());
  }

  private static Operation.Plan require(Outlook outlook, String advice) {
    if (outlook instanceof Outlook.Ready ready) {
      return ready.plan();
    }
    throw Failure.refused("refused: " + String.join("; ", outlook.blockers()) + advice);
  }
}
