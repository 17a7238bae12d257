package dev.baton.policies.leader;

import dev.baton.policies.command.Answer;
import dev.baton.policies.command.Order;
import dev.baton.policies.observed.Channel;
import dev.baton.policies.observed.Observations;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.Acker;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.recorded.Quorum;
import dev.baton.policies.recorded.Setting;
import dev.baton.policies.recorded.Settings;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Spelling;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What Baton would do with servers that it does not manage. It makes up the record that it would
 * have once semi-sync was in place, and puts that to the leader's own functions.
 */
public final class Foresight {
  private final Map<NodeName, Member> members = new TreeMap<>();
  private final Observations observations = new Observations();
  private @Nullable ClusterRecord record;
  private @Nullable NodeName favourite;

  /**
   * Takes one round of readings, and gives what is true now, a line each.
   *
   * @param answers one for each server that somebody tried to read
   */
  public List<String> see(Map<Member, Answer> answers, Settings settings, long now) {
    answers.keySet().forEach(member -> members.put(member.name(), member));
    List<String> lines = new ArrayList<>();
    for (Member member : members.values()) {
      Answer answer = answers.getOrDefault(member, Answer.unknown("its observer is gone"));
      observations.of(member.name()).sent(Order.READ, 0, now);
      observations.of(member.name()).answered(answer, now);
      if (answer.snapshot() == null) {
        lines.add(member.name() + " cannot be read: " + answer.failure());
      }
    }
    // Before Baton, a replica may well be writable.
    List<NodeName> open =
        members.keySet().stream()
            .filter(
                node -> {
                  Snapshot snapshot = observations.of(node).snapshot();
                  return snapshot != null
                      && snapshot.open()
                      && snapshot.receiver() == Channel.Receiver.STOPPED;
                })
            .toList();
    if (open.size() > 1) {
      lines.add(Spelling.list(open) + " all take writes; Baton would close all but one");
    }
    NodeName before = record == null ? null : record.primary();
    NodeName primary =
        before != null && open.contains(before) ? before : open.size() == 1 ? open.get(0) : null;
    if (primary != null) {
      if (before != null && !before.equals(primary)) {
        lines.add(
            primary
                + " has replaced "
                + before
                + (favourite == null ? "" : "; Baton's choice was " + favourite));
      }
      record = pretend(primary, settings);
    }
    if (record == null) {
      lines.add(
          "no server that is observed takes writes; run 'baton daemon --observe' on the primary's host too");
      return lines;
    }
    World world =
        new World(
            record,
            members,
            settings,
            null,
            Map.of(),
            new TreeMap<>(),
            observations,
            record.primary(),
            members.keySet(),
            now,
            now);
    if (primary != null) {
      lines.add(primary + " is the primary of " + Spelling.list(members.keySet()));
      lines.addAll(repairs(world));
      lines.add("if " + primary + " died now, Baton would " + outcome(world));
    } else if (isLost(world, answers.containsKey(world.member(world.primary())))) {
      lines.add(world.primary() + " is lost; Baton would " + outcome(world));
    }
    return lines;
  }

  private ClusterRecord pretend(NodeName primary, Settings settings) {
    Map<NodeName, Acker> ackers = new TreeMap<>();
    for (NodeName node : members.keySet()) {
      Snapshot snapshot = observations.of(node).snapshot();
      if (!node.equals(primary)
          && snapshot != null
          && snapshot.receiver() == Channel.Receiver.RUNNING
          && Fitness.canAck(snapshot)) {
        ackers.put(node, new Acker(snapshot.incarnation(), false));
      }
    }
    int waitCount = Math.min(settings.waitCount(), ackers.size());
    return ClusterRecord.adopt(
            primary, Objects.requireNonNull(observations.of(primary).snapshot()), 1, 0)
        .with(new Quorum(waitCount, waitCount, ackers, Set.of()));
  }

  private static List<String> repairs(World world) {
    List<String> lines = new ArrayList<>();
    if (!Objects.requireNonNull(world.reigning()).semiSync().isSetTo(world.quorum().asked())) {
      lines.add(
          "Baton would make each commit on "
              + world.primary()
              + " wait for "
              + world.quorum().asked()
              + " of "
              + world.quorum().ackers().keySet());
    }
    for (NodeName node : world.replicas()) {
      Snapshot snapshot = world.snapshot(node);
      if (snapshot == null) {
        continue;
      }
      Channel channel = snapshot.channel();
      String unfit = Fitness.unfitToLead(world, node, snapshot, false);
      if (Demotion.of(world, node, snapshot) != null) {
        lines.add(
            "Baton would make " + node + " super_read_only, with the source side of semi-sync off");
      }
      if (channel == null || !channel.login().equals(node.login())) {
        lines.add("Baton would let " + node + " replicate under its own login, " + node.login());
      }
      if (unfit != null) {
        lines.add("Baton would not promote " + node + ", which " + unfit);
      }
    }
    return lines;
  }

  /** With no heartbeats, a quiet receiver says something only if the primary failed to answer. */
  private static boolean isLost(World world, boolean tried) {
    return world.snapshot(world.primary()) == null
        && world.replicas().stream()
            .allMatch(
                node -> {
                  Snapshot snapshot = world.snapshot(node);
                  return snapshot == null
                      || snapshot.receiver() != Channel.Receiver.RUNNING
                      || (tried
                          && world.observation(node).starvedFor()
                              >= world.settings().millis(Setting.MYSQLD_SILENCE));
                });
  }

  private String outcome(World world) {
    Outlook outlook = Succession.anticipateAutomatic(world, false);
    favourite = outlook instanceof Outlook.Ready ready ? ready.plan().candidate() : null;
    return favourite != null
        ? "promote " + favourite
        : "wait, because " + String.join("; ", outlook.blockers());
  }
}
