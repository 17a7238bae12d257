package dev.baton.policies.doctor;

import dev.baton.policies.observed.Channel;
import dev.baton.policies.observed.Inspection;
import dev.baton.policies.observed.Variables;
import dev.baton.policies.value.Durations;
import dev.baton.policies.value.GtidSet;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Spelling;
import java.util.ArrayList;
import java.util.List;

/** Judges one server's settings and tables. */
public final class ServerChecks {
  private static final long DAY_SECONDS = 86_400;
  private static final int MOST_LISTED = 10;

  /** These undo a guarantee if a restart takes them back. */
  private static final List<String> MUST_LAST =
      List.of(
          "gtid_mode",
          "enforce_gtid_consistency",
          "server_id",
          "sync_binlog",
          "innodb_flush_log_at_trx_commit",
          "binlog_format",
          "binlog_row_image");

  private final NodeName node;
  private final Inspection server;
  private final Variables live;
  private final List<Finding> findings = new ArrayList<>();

  private ServerChecks(NodeName node, Inspection server) {
    this.node = node;
    this.server = server;
    this.live = server.live();
  }

  /**
   * Every finding.
   *
   * @param member {@code init} has run there
   * @param behindSeconds how far the slowest replica is behind, its delay included
   */
  public static List<Finding> of(
      NodeName node, Inspection server, boolean member, long behindSeconds) {
    ServerChecks checks = new ServerChecks(node, server);
    checks.requirements();
    checks.durability();
    checks.logging();
    checks.retention(behindSeconds);
    checks.applier();
    checks.tables();
    checks.boot();
    if (member) {
      checks.installation();
    } else {
      checks.ownWrites();
    }
    return checks.findings;
  }

  private void requirements() {
    for (String needed :
        List.of("log_bin", "log_replica_updates", "performance_schema", "persisted_globals_load")) {
      if (live.isOff(needed)) {
        String line = live.name(needed) + " = " + (needed.equals("log_bin") ? "binlog" : "ON");
        findings.add(
            new Finding(
                node,
                "requirements",
                true,
                live.name(needed) + " is OFF, so Baton cannot manage it",
                "put '" + line + "' in its option file",
                true));
      }
    }
    if (live.text("gtid_mode").contains("PERMISSIVE")) {
      add(
          "requirements",
          true,
          "gtid_mode is " + live.text("gtid_mode") + ", halfway through a migration",
          "finish the migration on every server, up to " + set("gtid_mode", "ON"));
    }
    if (!server.filters().isEmpty()) {
      boolean unlogged = server.filters().stream().anyMatch(filter -> filter.startsWith("binlog"));
      findings.add(
          new Finding(
              node,
              "filters",
              unlogged,
              "it has "
                  + Spelling.list(server.filters())
                  + (unlogged
                      ? "; what is not logged is lost in a failover"
                      : ", so it is never promoted and never acknowledges"),
              "remove that from its option file, and rebuild whatever lacks rows",
              true));
    }
  }

  private void durability() {
    for (String flush : List.of("sync_binlog", "innodb_flush_log_at_trx_commit")) {
      if (live.number(flush) != 1) {
        add(
            "durability",
            true,
            flush
                + " is "
                + live.text(flush)
                + ", so a crash of the host can cost it committed transactions",
            set(flush, "1"));
      }
    }
    if (live.text("binlog_error_action").equals("IGNORE_ERROR")) {
      add(
          "durability",
          true,
          "binlog_error_action is IGNORE_ERROR, so it would go on committing with no log and no acker",
          set("binlog_error_action", "'ABORT_SERVER'"));
    }
  }

  private void logging() {
    if (!live.text("binlog_format").equals("ROW")) {
      add(
          "binlog-format",
          false,
          "binlog_format is "
              + live.text("binlog_format")
              + ": replicas can diverge with no error, and a failed primary needs a rebuild",
          set("binlog_format", "'ROW'") + ", on the replicas first");
    }
    if (!live.text("binlog_row_image").equals("FULL")) {
      add(
          "row-image",
          false,
          "binlog_row_image is "
              + live.text("binlog_row_image")
              + ", so what a failover leaves behind cannot be rewound",
          set("binlog_row_image", "'FULL'"));
    }
    if (!live.text("binlog_row_value_options").isEmpty()) {
      add(
          "row-image",
          false,
          "JSON updates are logged in part, so they cannot be rewound",
          set("binlog_row_value_options", "''"));
    }
  }

  private void retention(long behindSeconds) {
    long kept =
        Math.max(
            live.number("binlog_expire_logs_seconds"),
            live.number("expire_logs_days") * DAY_SECONDS);
    long wanted = Math.max(DAY_SECONDS, 2 * behindSeconds);
    if (kept == 0 || kept >= wanted || live.isOff("binlog_expire_logs_auto_purge")) {
      return;
    }
    boolean close = kept < 2 * behindSeconds;
    long days = (wanted + DAY_SECONDS - 1) / DAY_SECONDS;
    add(
        "retention",
        close,
        "binary logs expire after "
            + Durations.format(kept * 1_000)
            + (close
                ? ", and a replica is " + Durations.format(behindSeconds * 1_000) + " behind"
                : ", so a replica that is away for longer needs a rebuild"),
        live.number("expire_logs_days") > 0
            ? set("expire_logs_days", "" + days)
            : set("binlog_expire_logs_seconds", "" + days * DAY_SECONDS));
  }

  /** The primary too, since it is a replica after the next switchover. */
  private void applier() {
    String skipped = live.text("replica_skip_errors");
    if (!skipped.isEmpty() && !live.isOff("replica_skip_errors")) {
      String name = live.name("replica_skip_errors");
      findings.add(
          new Finding(
              node,
              "skipped-errors",
              true,
              name + " is " + skipped + ", which can hide divergence",
              "remove slave_skip_errors or replica_skip_errors from its option file, then run 'baton node verify "
                  + node
                  + "'",
              true));
    }
    if (live.text("replica_exec_mode").equals("IDEMPOTENT")) {
      add(
          "skipped-errors",
          true,
          live.name("replica_exec_mode") + " is IDEMPOTENT, which can hide divergence",
          set("replica_exec_mode", "'STRICT'") + ", then run 'baton node verify " + node + "'");
    }
    String restart = "; it holds from the applier's next start";
    String clock =
        live.text("replica_parallel_type").equals("DATABASE")
            ? set("replica_parallel_type", "'LOGICAL_CLOCK'") + "; "
            : "";
    String ordered =
        live.isOff("replica_preserve_commit_order")
            ? set("replica_preserve_commit_order", "ON")
            : "";
    if (live.number("replica_parallel_workers") <= 1) {
      add(
          "parallel-apply",
          false,
          "it applies with one thread, and a failover waits for the candidate's backlog",
          (clock + ordered).isEmpty()
              ? set("replica_parallel_workers", "4") + restart
              : "with the applier stopped: "
                  + clock
                  + (ordered.isEmpty() ? "" : ordered + "; ")
                  + set("replica_parallel_workers", "4"));
    } else if (!ordered.isEmpty()) {
      add(
          "parallel-apply",
          !live.isOn("gtid_mode"),
          "its workers commit out of order, so a crash leaves gaps in what it has applied",
          "with the applier stopped: " + clock + ordered);
    }
  }

  private void tables() {
    if (!server.keyless().isEmpty()) {
      add(
          "keyless-tables",
          false,
          "with no primary key, each changed row costs a replica a scan: " + some(server.keyless()),
          "on the primary, for each: ALTER TABLE "
              + server.keyless().get(0)
              + " ADD COLUMN row_id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY"
              + (server.series() >= 800 ? " INVISIBLE" : ""));
    }
    if (!server.nonTransactional().isEmpty()) {
      add(
          "storage-engines",
          true,
          "writes to these are visible before any replica has them, and do not survive a crash: "
              + some(server.nonTransactional()),
          "on the primary, for each: ALTER TABLE "
              + server.nonTransactional().get(0)
              + " ENGINE = InnoDB");
    }
    if (!server.preparedXa().isEmpty()) {
      String id = server.preparedXa().get(0);
      add(
          "xa",
          false,
          "prepared XA transactions hold their locks through a promotion, and Baton never decides them: "
              + some(server.preparedXa()),
          "ask the transaction manager, then on the primary XA COMMIT "
              + id
              + " or XA ROLLBACK "
              + id);
    }
  }

  private void boot() {
    Variables boot = server.boot();
    for (String name : MUST_LAST) {
      String saved = boot == null ? "" : boot.text(name);
      if (!saved.isEmpty() && !saved.equalsIgnoreCase(live.text(name))) {
        add(
            "boot-settings",
            false,
            name + " is " + live.text(name) + ", and will be " + saved + " after a restart",
            set(name, literal(live.text(name))));
      } else if (saved.isEmpty() && server.unsaved().contains(name)) {
        add(
            "boot-settings",
            false,
            name + " was set while it ran, and a restart may take that back",
            set(name, literal(live.text(name))));
      }
    }
  }

  private void installation() {
    String init = "run 'baton init --admin-user USER' on " + node;
    Variables boot = server.boot();
    if (boot == null) {
      add(
          "boot-settings",
          false,
          "its option file cannot be read from this host",
          "run 'baton doctor' on " + node + " too");
    } else {
      if (!boot.isOn("super_read_only")) {
        add("boot-settings", true, "it would start writable, beside the primary of that day", init);
      }
      if (!boot.isOn("skip_replica_start")) {
        add(
            "boot-settings",
            true,
            "it would start its replication by itself, toward a source that may be superseded",
            init);
      }
      if (boot.isOn("rpl_semi_sync_source_enabled") || boot.isOn("rpl_semi_sync_replica_enabled")) {
        add(
            "boot-settings",
            true,
            "it would start with semi-sync on, which Baton alone may switch",
            init);
      }
    }
    List<String> missing = server.missingPrivileges();
    if (missing != null && !missing.isEmpty()) {
      add("grants", true, "Baton's account lacks " + Spelling.list(missing), init);
    }
    if (server.series() >= 800 && !server.plugins().contains("clone")) {
      add(
          "clone",
          false,
          "the clone plugin is not loaded, so 'baton node rebuild' cannot use this server",
          "install mysql_clone.so in its plugin_dir, and " + init);
    }
  }

  /** Before {@code init} there is no way to the primary, which alone can tell. */
  private void ownWrites() {
    GtidSet own = server.executed().only(live.text("server_uuid"));
    Channel channel = server.channel();
    if (channel != null && channel.receiver() != Channel.Receiver.STOPPED && !own.isEmpty()) {
      add(
          "errant-transactions",
          false,
          "this replica has transactions of its own, which are errant unless it was once the primary",
          "on the primary, SELECT GTID_SUBSET('"
              + own
              + "', @@global.gtid_executed) must give 1; if not, rebuild "
              + node
              + " after 'baton init'");
    }
  }

  private String set(String modern, String value) {
    String assignment = live.name(modern) + " = " + value;
    return server.series() >= 800
        ? "SET PERSIST " + assignment
        : "SET GLOBAL " + assignment + " (and in its option file)";
  }

  private static String literal(String value) {
    return value.matches("\\d+") ? value : "'" + value + "'";
  }

  private static String some(List<String> names) {
    return names.size() <= MOST_LISTED
        ? Spelling.list(names)
        : Spelling.list(names.subList(0, MOST_LISTED))
            + " and "
            + (names.size() - MOST_LISTED)
            + " more";
  }

  private void add(String check, boolean unsafe, String problem, String fix) {
    findings.add(new Finding(node, check, unsafe, problem, fix, false));
  }
}
