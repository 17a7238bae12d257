package dev.baton.orchestrator.leader;

import dev.baton.agent.store.Json;
import dev.baton.policies.command.Answer;
import dev.baton.policies.leader.Decision;
import dev.baton.policies.leader.Leadership;
import dev.baton.policies.leader.Reason;
import dev.baton.policies.leader.World;
import dev.baton.policies.observed.Heard;
import dev.baton.policies.observed.Observations;
import dev.baton.policies.observed.Report;
import dev.baton.policies.observed.Sight;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.Ending;
import dev.baton.policies.recorded.HistoryEntry;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.recorded.Request;
import dev.baton.policies.recorded.Settings;
import dev.baton.policies.value.GtidSet;
import dev.baton.policies.value.NodeName;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;

/**
 * Plays a switchover and a failover against stand-ins, touching nothing. A real failover would
 * otherwise be the first time that this JVM loads, links and compiles that code.
 */
public final class Rehearsal {
  private static final int MOST_DECISIONS = 200;

  private final Map<NodeName, Member> members = new TreeMap<>();
  private final Map<NodeName, StandIn> servers = new TreeMap<>();
  private final Map<NodeName, Heard> reports = new TreeMap<>();
  private final NavigableMap<Long, Request> requests = new TreeMap<>();
  private final Observations observations = new Observations();
  private final Set<String> logins = new TreeSet<>();
  private final GtidSet history = GtidSet.parse(uuid(1) + ":1-9");
  private final List<HistoryEntry> ended = new ArrayList<>();
  private ClusterRecord record;
  private long now = 1;

  private Rehearsal() {
    for (int number = 1; number <= 3; number++) {
      Member member = new Member(new NodeName("n" + number), "", number, "", 0, false, null);
      members.put(member.name(), member);
      servers.put(member.name(), new StandIn(member, uuid(number), history, number == 1));
      logins.add(member.name().login());
    }
    NodeName first = Collections.min(members.keySet());
    record =
        ClusterRecord.adopt(
            first, Objects.requireNonNull(servers.get(first)).snapshot(logins), 1, 0);
  }

  private static String uuid(int number) {
    return new UUID(0, number).toString();
  }

  /** Gives the operations that it went through. */
  public static List<HistoryEntry> play() {
    Rehearsal play = new Rehearsal();
    play.untilIdle();
    play.requests.put(0L, stored(Request.of(Request.Kind.SWITCHOVER, 1, null, Settings.DEFAULTS)));
    play.untilIdle();
    play.crash();
    play.untilIdle();
    return play.ended;
  }

  /** The stand-ins' cluster before anything happens to it. */
  public static World atRest() {
    Rehearsal play = new Rehearsal();
    play.untilIdle();
    return play.world();
  }

  private void crash() {
    Snapshot last = Objects.requireNonNull(servers.remove(record.primary())).snapshot(logins);
    Ending ending = new Ending(last.incarnation(), Ending.Kind.CRASHED, null);
    Report report =
        new Report(last, "", 0L, record.mark(), Sight.UNSURE, ending, false, false, "", List.of());
    reports.put(record.primary(), new Heard(stored(report), now));
  }

  private World world() {
    return new World(
        record,
        members,
        Settings.DEFAULTS,
        null,
        reports,
        requests,
        observations,
        record.primary(),
        Set.of(),
        1,
        now);
  }

  private void untilIdle() {
    for (int i = 0; i < MOST_DECISIONS; i++, now += 25) {
      Decision decision = Leadership.decide(world());
      if (decision instanceof Decision.Amend amend) {
        record = stored(amend.next());
        Optional.ofNullable(amend.ended()).map(Rehearsal::stored).ifPresent(ended::add);
      } else if (decision instanceof Decision.Act act) {
        if (act.reason().kind() == Reason.Kind.IDLE) {
          return;
        }
        perform(act);
      }
    }
  }

  private void perform(Decision.Act act) {
    act.orders()
        .forEach(
            (node, order) -> {
              StandIn server = servers.get(node);
              observations.of(node).sent(order, record.revision(), now);
              if (server != null) {
                order.commands().forEach(server::obey);
              }
              observations
                  .of(node)
                  .answered(
                      server == null ? Answer.unknown("") : Answer.done(server.snapshot(logins)),
                      now);
            });
    if (act.write() != null) {
      observations.writer(record.primary()).sent(act.write(), record.revision());
      observations.writer(record.primary()).committed(history, now);
    }
  }

  @SuppressWarnings("unchecked") // An object's class is a class of its type.
  private static <T> T stored(T value) {
    return (T) Json.decode(Json.encode(value), value.getClass(), "the rehearsal");
  }
}
