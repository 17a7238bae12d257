package dev.baton.policies.doctor;

import dev.baton.policies.leader.Assessment;
import dev.baton.policies.leader.Requests;
import dev.baton.policies.leader.World;
import dev.baton.policies.observed.Inspection;
import dev.baton.policies.value.Durations;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Spelling;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Judges what no single server shows: the state of the cluster, and ZooKeeper. */
public final class ClusterChecks {
  private static final long SLOW_ROUND_TRIP_MILLIS = 50;

  /** The way out of each problem that does not name one itself. */
  private record Remedy(String symptom, String check, String fix) {}

  private static final List<Remedy> REMEDIES =
      List.of(
          new Remedy(
              "has errant",
              "errant-transactions",
              "read them with 'baton binlog show', redo on the primary what is wanted, then 'baton node rebuild NODE'"),
          new Remedy("daemon is not reporting", "daemons", "start 'baton daemon' on NODE"),
          new Remedy(
              "is not applying",
              "replication",
              "mend the cause and start the applier on NODE, or 'baton node rebuild NODE'"),
          new Remedy("is not receiving", "replication", "mend the cause; Baton keeps trying"),
          new Remedy(
              "copies wanted", "ackers", "bring a replica back, or lower semi_sync.wait_count"),
          new Remedy(
              "commits are blocked",
              "ackers",
              "bring a replica back, or 'baton config set semi_sync.when_alone keep-writing'"));

  private ClusterChecks() {}

  /** All that {@code status} calls a problem, and what would trouble a later promotion. */
  public static List<Finding> of(World world, Map<NodeName, Inspection> servers) {
    Assessment assessment = Assessment.of(world);
    List<Finding> findings = new ArrayList<>();
    assessment.problems().forEach(problem -> findings.add(remedied(null, problem)));
    assessment
        .nodeProblems()
        .forEach(
            (node, problems) -> problems.forEach(problem -> findings.add(remedied(node, problem))));
    if (!assessment.outlook().blockers().isEmpty()) {
      findings.add(
          new Finding(
              null,
              "failover",
              world.settings().waitCount() > 0,
              "no failover would be made now: "
                  + String.join("; ", assessment.outlook().blockers()),
              "see 'A refused failover' in the runbooks",
              false));
    }
    boolean encrypted =
        servers.values().stream()
            .anyMatch(server -> server.channel() != null && !server.channel().tls().isEmpty());
    servers.forEach(
        (node, server) -> {
          List<NodeName> detoured = Requests.detoured(world, node);
          if (!node.equals(world.primary())
              && detoured.stream().anyMatch(other -> !other.equals(node))) {
            findings.add(
                new Finding(
                    node,
                    "retention",
                    false,
                    "it has purged transactions that "
                        + Spelling.list(detoured)
                        + " would need from it",
                    "let them catch up before it is promoted",
                    false));
          }
          if (server.live().isOn("require_secure_transport") && !encrypted) {
            findings.add(
                new Finding(
                    node,
                    "replication-logins",
                    true,
                    "it has require_secure_transport, and no replica's channel uses TLS",
                    "set mysql.tls_ca on every host",
                    false));
          }
        });
    return findings;
  }

  private static Finding remedied(@Nullable NodeName node, String problem) {
    for (Remedy remedy : REMEDIES) {
      if (problem.contains(remedy.symptom())) {
        return new Finding(
            node,
            remedy.check(),
            true,
            problem,
            remedy.fix().replace("NODE", String.valueOf(node)),
            false);
      }
    }
    int advice = problem.lastIndexOf("; ");
    return advice < 0
        ? new Finding(
            node,
            "state",
            true,
            problem,
            "Baton mends this by itself; if it lasts, the leader's log says why",
            false)
        : new Finding(
            node,
            "state",
            true,
            problem.substring(0, advice),
            problem.substring(advice + 2),
            false);
  }

  /** How far the slowest replica is behind, or is meant to be. */
  public static long behindSeconds(Collection<Inspection> servers) {
    return servers.stream()
        .map(Inspection::channel)
        .filter(Objects::nonNull)
        .mapToLong(
            channel ->
                Math.max(
                    channel.delaySeconds(),
                    Objects.requireNonNullElse(channel.secondsBehind(), 0L)))
        .max()
        .orElse(0);
  }

  /**
   * ZooKeeper, as this host meets it.
   *
   * @param grantedMillis the session time-out, which ZooKeeper rounds into 2 to 20 of its ticks
   */
  public static List<Finding> ofZooKeeper(
      int servers, int askedMillis, int grantedMillis, long roundTripMillis) {
    List<Finding> findings = new ArrayList<>();
    if (servers < 3) {
      findings.add(
          new Finding(
              null,
              "zookeeper",
              false,
              "zookeeper.connect names "
                  + servers
                  + (servers == 1 ? " server" : " servers")
                  + ", and no failover is made while ZooKeeper is down",
              "run an ensemble of three, and list them all",
              false));
    }
    if (grantedMillis != askedMillis) {
      findings.add(
          new Finding(
              null,
              "zookeeper",
              false,
              "ZooKeeper grants a session of "
                  + Durations.format(grantedMillis)
                  + " and not of "
                  + Durations.format(askedMillis)
                  + "; a lost leader is replaced after that long",
              "put '"
                  + (grantedMillis > askedMillis ? "min" : "max")
                  + "SessionTimeout="
                  + askedMillis
                  + "' in zoo.cfg"
                  + (grantedMillis > askedMillis
                      ? ", with a tickTime of at most " + askedMillis / 2
                      : "")
                  + ", and restart its servers in turn",
              false));
    }
    if (roundTripMillis >= SLOW_ROUND_TRIP_MILLIS) {
      findings.add(
          new Finding(
              null,
              "zookeeper",
              roundTripMillis * 3 > grantedMillis,
              "ZooKeeper's leader takes "
                  + Durations.format(roundTripMillis)
                  + " to answer, and each promotion waits for it several times",
              "move the ensemble nearer, and give its dataLogDir a disk of its own",
              false));
    }
    return findings;
  }
}
