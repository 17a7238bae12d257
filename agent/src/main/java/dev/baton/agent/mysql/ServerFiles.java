package dev.baton.agent.mysql;

import dev.baton.policies.value.Incarnation;
import java.nio.file.Path;
import java.sql.SQLException;

/** Where a run of mysqld keeps the files that its agent looks at. */
public record ServerFiles(Incarnation incarnation, Path dataDir, Path pidFile, Path binlogIndex) {

  public static ServerFiles read(Session session) throws SQLException {
    Row row =
        session.row("SELECT @@datadir AS data, @@pid_file AS pid, @@log_bin_index AS binlogs");
    Path data = Path.of(row.text("data"));
    return new ServerFiles(
        session.dialect().incarnation(),
        data,
        data.resolve(row.text("pid")),
        data.resolve(row.text("binlogs")));
  }
}
