package dev.baton.it.net;

import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Sandbox;
import dev.baton.orchestrator.sandbox.Session;
import dev.baton.orchestrator.sandbox.Waiting;
import dev.baton.policies.value.GtidSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;

/** The floor: a lossless handover on open connections, with no coordination and no checks. */
final class BareSql implements Contender {
  private final Map<Host, Session> sessions = new HashMap<>();
  private Arena arena;

  @Override
  public void start(Arena arena) {
    this.arena = arena;
    arena.replicateLosslessly();
    arena.hosts().forEach(host -> sessions.put(host, arena.keep(host.mysqld().session())));
  }

  @Override
  public void switchOver(Host from, Host to) {
    Session old = sessions.get(from);
    follow(from, to, ", SOURCE_AUTO_POSITION = 1");
    Lab.sleep(500);
    open(
        to,
        old.execute("SET GLOBAL super_read_only = ON")
            .column("SELECT @@global.gtid_executed")
            .get(0));
  }

  @Override
  public void toldOfCrash(Host dead) {
    Map<Host, GtidSet> received = new HashMap<>();
    for (Host replica : arena.except(dead)) {
      Session session = sessions.get(replica).execute("STOP REPLICA IO_THREAD");
      received.put(
          replica,
          GtidSet.parse(session.rows("SHOW REPLICA STATUS").get(0).get("Retrieved_Gtid_Set")));
    }
    Host best =
        Collections.max(
            received.keySet(), Comparator.comparingLong(host -> received.get(host).count()));
    received.keySet().stream()
        .filter(host -> !host.equals(best))
        .forEach(host -> follow(host, best, ""));
    open(best, received.get(best).toString());
  }

  private void follow(Host replica, Host source, String more) {
    Session session = sessions.get(replica);
    session.rows(
        "CHANGE REPLICATION SOURCE TO SOURCE_HOST = ?, SOURCE_USER = ?, SOURCE_PASSWORD = ?, GET_SOURCE_PUBLIC_KEY = 1"
            + more,
        source.site().address(),
        Sandbox.ADMINISTRATOR,
        arena.sandbox.secret());
    session.execute("START REPLICA IO_THREAD");
  }

  private void open(Host host, String gtids) {
    Session session = sessions.get(host);
    Waiting.until(
        host + " has drained",
        () -> session.column("SELECT WAIT_FOR_EXECUTED_GTID_SET(?, 50)", gtids).contains("0"));
    session.execute("SET GLOBAL rpl_semi_sync_source_enabled = ON, GLOBAL read_only = OFF");
  }
}
