package dev.baton.it.net;

import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Mysqld;
import dev.baton.orchestrator.sandbox.Sandbox;
import dev.baton.orchestrator.sandbox.Waiting;
import java.util.Collections;
import java.util.UUID;
import java.util.stream.Collectors;

/** MySQL's single-primary group, expelling a lost member as soon as it can. */
final class GroupReplication implements Contender {
  @Override
  public void start(Arena arena) {
    String seeds =
        arena.hosts().stream().map(GroupReplication::address).collect(Collectors.joining(","));
    arena.addOptions(
        "plugin-load-add=group_replication.so",
        "group-replication-group-name=" + UUID.randomUUID(),
        "group-replication-group-seeds=" + seeds,
        "group-replication-start-on-boot=OFF",
        "group-replication-recovery-get-public-key=ON",
        "group-replication-member-expel-timeout=0",
        "group-replication-consistency=BEFORE_ON_PRIMARY_FAILOVER");
    arena
        .hosts()
        .forEach(
            host -> host.mysqld().addOptions("group-replication-local-address=" + address(host)));
    arena.sandbox.startServers();
    Mysqld first = arena.hosts().get(0).mysqld();
    first.execute("SET GLOBAL group_replication_bootstrap_group = ON");
    for (Host host : arena.hosts()) {
      host.mysqld()
          .rows(
              "START GROUP_REPLICATION USER = ?, PASSWORD = ?",
              Sandbox.ADMINISTRATOR,
              arena.sandbox.secret());
    }
    Waiting.until(
        "every member is online",
        () ->
            first
                .column("SELECT member_state FROM performance_schema.replication_group_members")
                .equals(Collections.nCopies(arena.hosts().size(), "ONLINE")));
  }

  private static String address(Host host) {
    return host.site().address() + ":33061";
  }

  @Override
  public void switchOver(Host from, Host to) {
    from.mysqld()
        .rows(
            "SELECT group_replication_set_as_primary(?)",
            to.mysqld().value("SELECT @@server_uuid"));
  }
}
