package dev.baton.agent.mysql;

import dev.baton.policies.observed.SemiSync;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.observed.Variables;
import java.sql.SQLException;
import java.util.List;

/** Reads a server that may have nothing of Baton's yet: no account, table or plugin. */
public final class Glances {
  private Glances() {}

  public static Snapshot read(Session session) throws SQLException {
    List<List<Row>> results =
        session.batch(
            """
        SHOW GLOBAL VARIABLES WHERE Variable_name REGEXP 'read_only$|^offline_mode|^log_.*_updates|^rpl_semi_sync';
        %s;
        SELECT @@global.gtid_executed AS executed, @@global.gtid_purged AS purged,
          @@sync_binlog AS sync, @@innodb_flush_log_at_trx_commit AS flush
        """
                .formatted(Channels.STATUS));
    Variables variables = Inspections.variables(results.get(0));
    Row channel = results.get(1).isEmpty() ? null : results.get(1).get(0);
    Row server = results.get(2).get(0);
    boolean acks = variables.isOn("rpl_semi_sync_replica_enabled");
    return new Snapshot(
        session.incarnation(),
        session.dialect().version().series(),
        variables.isOn("super_read_only"),
        variables.isOff("read_only"),
        variables.isOn("offline_mode"),
        Snapshots.durability(server),
        variables.isOff("log_replica_updates") || (channel != null && Channels.filters(channel)),
        0,
        0,
        server.gtids("executed"),
        server.gtids("purged"),
        new SemiSync(
            variables.isOn("rpl_semi_sync_source_enabled"),
            variables.number("rpl_semi_sync_source_timeout") >= Snapshots.ENDLESS_MILLIS,
            (int) variables.number("rpl_semi_sync_source_wait_for_replica_count"),
            acks,
            acks),
        channel == null ? null : Channels.parse(channel),
        null,
        null);
  }
}
