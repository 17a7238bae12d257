package dev.baton.it;

import static dev.baton.it.Outcomes.assertEnded;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.agent.config.HostConfig;
import dev.baton.agent.salvage.Salvages;
import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Mysqld;
import dev.baton.orchestrator.sandbox.Processes;
import dev.baton.orchestrator.sandbox.Sandbox;
import dev.baton.orchestrator.sandbox.Session;
import dev.baton.orchestrator.sandbox.Site;
import dev.baton.policies.recorded.Tail;
import dev.baton.policies.value.BinlogPosition;
import dev.baton.policies.value.GtidSet;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** On one server of each version: every column type is shown, undone, and redone in both ways. */
class SalvageIT {
  private Sandbox sandbox;
  private Host host;
  private Mysqld mysqld;
  private HostConfig config;

  @ParameterizedTest
  @ValueSource(strings = {"5.7", "8.0", "8.4", "9.6"})
  void isReadAndWrittenBackExactly(String version) throws Exception {
    String[] parts =
        Files.readString(Path.of("src/test/resources/every-type.sql")).split("(?m)^--.*\n", -1);
    try (Sandbox own = new Sandbox()) {
      sandbox = own;
      host = sandbox.add(Site.loopback("db1"), Releases.of(version));
      mysqld = host.mysqld();
      sandbox.startServers();
      host.init();
      config = HostConfig.read(host.configFile());
      run(parts[1]);
      // A rewind closes every session, so each part begins with the settings again.
      String settings = parts[1].lines().findFirst().orElseThrow() + "\n";
      roundTrip("inserts", () -> run(settings + parts[2]), false);
      String compress = version.equals("5.7") ? "" : "SET binlog_transaction_compression = ON\n";
      roundTrip("changes", () -> run(settings + compress + parts[3]), true);
      undoesOnlyWhatItCanProve();
      if (version.equals("8.0")) {
        refusesEncryptedLogs();
      }
    }
  }

  private void undoesOnlyWhatItCanProve() throws Exception {
    mysqld.execute(
        "CREATE TABLE kinds.parent (id INT PRIMARY KEY, n INT)",
        "CREATE TABLE kinds.child (id INT PRIMARY KEY, parent INT, FOREIGN KEY (parent)"
            + " REFERENCES kinds.parent (id) ON DELETE CASCADE ON UPDATE CASCADE)",
        "CREATE TABLE kinds.plain (id INT) ENGINE = MyISAM",
        "CREATE TRIGGER kinds.audit AFTER UPDATE ON kinds.parent FOR EACH ROW"
            + " INSERT INTO kinds.keyless VALUES (NEW.n, 'audit')",
        "CREATE EVENT kinds.later ON SCHEDULE EVERY 1 DAY STARTS NOW() + INTERVAL 1 DAY DO DO 1",
        "SET GLOBAL event_scheduler = ON",
        "INSERT INTO kinds.parent VALUES (1, 0), (2, 0), (3, 0)",
        "INSERT INTO kinds.child VALUES (1, 1), (2, 2), (3, 3)");
    assertUndo(
        null,
        "UPDATE kinds.parent SET n = 1",
        "INSERT INTO kinds.parent VALUES (4, 0)",
        "FLUSH BINARY LOGS",
        "INSERT INTO kinds.child VALUES (4, 4)");
    assertThat(mysqld.value("SELECT @@event_scheduler")).isEqualTo("ON");
    String cascade =
        mysqld.release().is("9.6") ? null : "cascaded from kinds.parent to kinds.child";
    assertUndo(cascade, "DELETE FROM kinds.parent WHERE id = 1");
    assertUndo(cascade, "UPDATE kinds.parent SET id = 9 WHERE id = 2");
    assertUndo("not transactional", "INSERT INTO kinds.plain VALUES (1)");
    assertUndo("is DDL", "UPDATE kinds.parent SET n = 2", "DROP TABLE kinds.plain");
    assertUndo(
        "statement format", "SET binlog_format = STATEMENT", "UPDATE kinds.parts SET n = n + 1");
    assertUndo(
        "XA",
        "XA START 'x'",
        "DELETE FROM kinds.parts",
        "XA END 'x'",
        "XA PREPARE 'x'",
        "XA COMMIT 'x'");
    assertUndo(
        "past the limit",
        "SET GLOBAL max_allowed_packet = 65536",
        "UPDATE kinds.texts SET v = 'again'");
    mysqld.execute("SET GLOBAL max_allowed_packet = DEFAULT");
    assertUndo(
        "not as its log says",
        "INSERT INTO kinds.parts (id) VALUES (1)",
        "UPDATE kinds.child SET parent = NULL",
        "SET sql_log_bin = 0",
        "DELETE FROM kinds.parts");
    if (mysqld.release().is("8.4")) {
      mysqld.kill();
      mysqld.start();
      assertUndo(
          "written after a restart",
          "SET GLOBAL read_only = OFF",
          "FLUSH BINARY LOGS",
          "INSERT INTO kinds.parts (id) VALUES (1)");
    }
  }

  private void refusesEncryptedLogs() throws Exception {
    mysqld.addOptions(
        "early-plugin-load=keyring_file.so",
        "keyring-file-data=" + sandbox.directory().resolve("keys"),
        "binlog-encryption=ON");
    mysqld.kill();
    mysqld.start();
    assertThat(Rewinding.attempt(host, "encrypted", Tail.of(executed(), executed())))
        .contains("are encrypted");
  }

  /** Either all of it is undone, or nothing is; and it is saved in both cases. */
  private void assertUndo(String refusal, String... statements) throws Exception {
    List<Object> before = contents();
    GtidSet kept = executed();
    mysqld.execute(statements);
    List<Object> after = contents();
    Tail tail = Tail.of(executed(), executed().minus(kept));
    Salvages salvages = new Salvages(config, receipt -> {});
    String id = "case-" + salvages.receipts().size();

    String answer = Rewinding.attempt(host, id, tail);

    if (refusal == null) {
      assertThat(answer).isNull();
    } else {
      assertThat(answer).contains(refusal);
    }
    assertThat(contents()).isEqualTo(refusal == null ? before : after);
    assertThat(executed()).isEqualTo(refusal == null ? kept : tail.executed());
    assertThat(salvages.receipt(id).contents().gtids()).isEqualTo(tail.extra());
    // A reset begins a log as a restart does, and a replica would have applied something by now.
    mysqld.execute("INSERT INTO shop.orders SELECT COUNT(*) FROM shop.orders");
  }

  private void run(String statements) {
    mysqld.execute(statements.lines().toArray(String[]::new));
  }

  private void roundTrip(String id, Runnable writes, boolean byPosition) throws Exception {
    List<Object> before = contents();
    GtidSet kept = executed();
    Map<String, String> log =
        mysqld.rows("SHOW BINARY LOGS").stream().reduce((a, b) -> b).orElseThrow();
    writes.run();
    List<Object> after = contents();
    assertThat(after).isNotEqualTo(before);
    List<String> undecoded = valuesThatMysqlbinlogMayNotDecode();

    Salvages salvages = new Salvages(config, receipt -> {});
    Tail tail =
        byPosition
            ? Tail.from(
                new BinlogPosition(log.get("Log_name"), Long.parseLong(log.get("File_size"))))
            : Tail.of(executed(), executed().minus(kept));
    rewind(salvages, id, tail);
    assertThat(contents()).as("rewound").isEqualTo(before);
    assertThat(executed()).isEqualTo(byPosition ? GtidSet.EMPTY : kept);

    List<String> shown = assertAgreesWithMysqlbinlog(salvages.log(id));
    if (!byPosition) {
      assertThat(shown).containsAll(undecoded);
    }
    feed(host.run("salvage", "sql", id));
    assertThat(contents()).as("redone by SQL").isEqualTo(after);
    feed(host.run("salvage", "sql", id, "--undo"));
    assertThat(contents()).as("undone by SQL").isEqualTo(before);
    assertEnded(host.baton("salvage", "apply", id, "--yes"), 0, "applied before: 0");
    assertThat(contents()).as("applied").isEqualTo(after);
  }

  /** The second attempt stands for one after a crash that came just before the last receipt. */
  private void rewind(Salvages salvages, String id, Tail tail) throws Exception {
    assertThat(Rewinding.attempt(host, id, tail)).as("the refusal").isNull();
    Path receipt = salvages.log(id).resolveSibling(id + ".json");
    Files.writeString(
        receipt, Files.readString(receipt).replace("\"rewound\":true", "\"rewound\":false"));
    assertThat(salvages.receipt(id).rewound()).isFalse();
    assertThat(Rewinding.attempt(host, id, tail)).as("the second refusal").isNull();
  }

  private List<String> assertAgreesWithMysqlbinlog(Path log) {
    List<String> ours =
        Status.JSON
            .readTree(host.run("binlog", "show", "--rows", "--json", log.toString()))
            .valueStream()
            .flatMap(transaction -> transaction.required("changes").valueStream())
            .flatMap(change -> Stream.of(change.path("before"), change.path("after")))
            .flatMap(JsonNode::valueStream)
            .map(JsonNode::asString)
            .toList();
    List<Mysqlbinlog.Value> theirs = Mysqlbinlog.values(mysqld.release(), log, sandbox.directory());
    assertThat(ours.size()).isEqualTo(theirs.size()).isGreaterThan(200);
    for (int i = 0; i < ours.size(); i++) {
      if (Mysqlbinlog.decodes(theirs.get(i), mysqld.release())) {
        Mysqlbinlog.assertAgrees(ours.get(i), theirs.get(i));
      }
    }
    return ours.stream().filter(value -> value.endsWith("'")).map(Mysqlbinlog::bytes).toList();
  }

  private List<String> valuesThatMysqlbinlogMayNotDecode() {
    return mysqld
        .column(
            "SELECT HEX(g) FROM kinds.shapes UNION ALL"
                + " SELECT HEX(CAST(j AS CHAR)) FROM kinds.documents WHERE j IS NOT NULL")
        .stream()
        .map(hex -> new String(HexFormat.of().parseHex(hex), ISO_8859_1))
        .toList();
  }

  private void feed(String sql) throws Exception {
    Path script = Files.writeString(sandbox.directory().resolve("salvage.sql"), sql);
    Processes.Result result =
        Processes.run(
            new ProcessBuilder(
                "sh",
                "-c",
                "\"$0\" --no-defaults -u root -S \"$1\" < \"$2\"",
                mysqld.release().client(),
                mysqld.socket().toString(),
                script.toString()));
    assertThat(result.status()).as(result.err()).isZero();
  }

  private GtidSet executed() {
    return Servers.executed(mysqld);
  }

  /** Each value's bytes; of a float, all its digits; of a document, also the types in it. */
  private List<Object> contents() {
    List<Object> all = new ArrayList<>();
    try (Session session = mysqld.session()) {
      for (String table : session.column("SHOW TABLES FROM kinds")) {
        String columns =
            session.rows("SHOW COLUMNS FROM kinds." + table).stream()
                .map(
                    column ->
                        "IFNULL(CRC32(CAST(`%s`%s AS BINARY)), 'NULL')"
                            .formatted(
                                column.get("Field").replace("`", "``"),
                                column.get("Type").equals("float") ? " * 1e0" : ""))
                .collect(Collectors.joining(", "));
        all.add(
            table
                + session.column(
                    "SELECT CONCAT_WS(' ', " + columns + ") FROM kinds." + table + " ORDER BY 1"));
      }
      for (String member : List.of("decimal", "date", "time", "at", "bytes", "unsigned", "third")) {
        all.add(
            session.column(
                "SELECT JSON_TYPE(JSON_EXTRACT(j, ?)) FROM kinds.documents ORDER BY id",
                "$." + member));
      }
    }
    return all;
  }
}
