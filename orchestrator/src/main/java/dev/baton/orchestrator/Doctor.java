package dev.baton.orchestrator;

import dev.baton.agent.Failure;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.mysql.Endpoint;
import dev.baton.agent.mysql.Inspections;
import dev.baton.agent.store.ClusterStore;
import dev.baton.agent.store.Upkeep;
import dev.baton.policies.doctor.ClusterChecks;
import dev.baton.policies.doctor.Finding;
import dev.baton.policies.doctor.ServerChecks;
import dev.baton.policies.leader.World;
import dev.baton.policies.observed.Inspection;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.value.NodeName;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** {@code doctor}: reads every server that it can, and changes nothing. */
public final class Doctor {
  /** A catalogue of very many tables takes 5.7 minutes to read. */
  private static final long INSPECT_MILLIS = 300_000;

  private static final long LOGIN_MILLIS = 5_000;

  /**
   * In the shape that {@code doctor --json} promises.
   *
   * @param healthy no finding is unsafe
   */
  public record Result(
      String cluster, boolean healthy, List<NodeName> checked, List<Finding> findings) {}

  private final HostConfig config;
  private final List<Finding> findings = new ArrayList<>();
  private final Map<NodeName, Inspection> servers = new TreeMap<>();

  private Doctor(HostConfig config) {
    this.config = config;
  }

  /**
   * {@code admin} logs in to this host's server, which is how one that is no member yet is read.
   */
  public static Result examine(HostConfig config, ClusterStore store, @Nullable Endpoint admin) {
    Doctor doctor = new Doctor(config);
    World world = doctor.readCluster(store);
    Map<NodeName, Member> members = world == null ? Map.of() : world.members();
    if (admin == null
        && !members.containsKey(config.node())
        && doctor.findings.stream().noneMatch(Finding::unsafe)) {
      throw Failure.usage(
          config.node()
              + " is no member of "
              + config.cluster()
              + "; to check it before 'baton init', add --admin-user");
    }
    if (admin != null) {
      doctor.inspect(admin);
    }
    for (Member member : members.values()) {
      if (world != null
          && world.snapshot(member.name()) != null
          && !doctor.servers.containsKey(member.name())) {
        doctor.inspect(Endpoint.of(config, member));
      }
    }
    long behind = ClusterChecks.behindSeconds(doctor.servers.values());
    doctor.servers.forEach(
        (node, server) ->
            doctor.findings.addAll(
                ServerChecks.of(node, server, members.containsKey(node), behind)));
    if (world != null) {
      doctor.findings.addAll(ClusterChecks.of(world, doctor.servers));
      doctor.tryLogins(world);
    }
    doctor.findings.sort(Comparator.comparing(finding -> !finding.unsafe()));
    return new Result(
        config.cluster(),
        doctor.findings.stream().noneMatch(Finding::unsafe),
        List.copyOf(doctor.servers.keySet()),
        doctor.findings);
  }

  /** Null with no record to read. */
  private @Nullable World readCluster(ClusterStore store) {
    try {
      Upkeep.Timing timing = new Upkeep(store).timing();
      findings.addAll(
          ClusterChecks.ofZooKeeper(
              config.zookeeper().split(",", -1).length,
              config.sessionMillis(),
              timing.sessionMillis(),
              timing.roundTripMillis()));
      return store.read().record() == null ? null : Overview.read(config, store).world();
    } catch (Failure unreachable) {
      findings.add(failed(null, "zookeeper", unreachable));
      return null;
    }
  }

  private void inspect(Endpoint endpoint) {
    NodeName node = endpoint.member().name();
    Path optionFile = node.equals(config.node()) ? config.optionFile() : null;
    try (Remote server = new Remote(endpoint)) {
      servers.put(
          node,
          server.call(
              INSPECT_MILLIS, session -> Inspections.read(session, config.user(), optionFile)));
    } catch (Failure failure) {

      findings.add(failed(node, "requirements", failure));
    }
  }

  private static Finding failed(@Nullable NodeName node, String check, Failure failure) {
    String[] causeAndFix = String.valueOf(failure.getMessage()).split("; ", 2);
    return new Finding(
        node,
        check,
        true,
        causeAndFix[0],
        causeAndFix.length > 1 ? causeAndFix[1] : "run 'baton init --admin-user USER' there",
        false);
  }

  /** Logs in to each member as each other one would, should that member become its source. */
  private void tryLogins(World world) {
    for (Member source : world.members().values()) {
      Snapshot snapshot = world.snapshot(source.name());
      if (snapshot == null || snapshot.offline()) {
        continue;
      }
      for (NodeName replica : world.members().keySet()) {
        // Baton admits these when they are back.
        boolean later =
            world.snapshot(replica) == null
                || world.record().standing(replica).absence() != null
                || world.record().marks(replica).onLeave();
        String objection =
            replica.equals(source.name()) || later ? null : tryLogin(replica, source);
        if (objection != null) {
          findings.add(
              new Finding(
                  source.name(),
                  "replication-logins",
                  true,
                  replica + " could not replicate from it: " + objection,
                  "on "
                      + source.name()
                      + ", with sql_log_bin = 0 and super_read_only off: DROP USER IF EXISTS '"
                      + replica.login()
                      + "'; the leader then creates it anew",
                  false));
        }
      }
    }
  }

  private @Nullable String tryLogin(NodeName replica, Member source) {
    try (Remote login = new Remote(Inspections.replicationLogin(config, replica, source))) {
      return login.call(LOGIN_MILLIS, Inspections::mayReplicate)
          ? null
          : "'" + replica.login() + "' lacks REPLICATION SLAVE";
    } catch (Failure failure) {
      return String.valueOf(failure.getMessage()).split("; ", 2)[0];
    }
  }
}
