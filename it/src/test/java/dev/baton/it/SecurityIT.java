package dev.baton.it;

import static dev.baton.it.Outcomes.FAILED;
import static dev.baton.it.Outcomes.REFUSED;
import static dev.baton.it.Outcomes.WRONG_USAGE;
import static dev.baton.it.Outcomes.assertEnded;
import static dev.baton.it.Outcomes.assertOneLine;
import static dev.baton.it.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.baton.agent.config.HostConfig;
import dev.baton.agent.mysql.Endpoint;
import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Ledger;
import dev.baton.orchestrator.sandbox.Processes;
import dev.baton.orchestrator.sandbox.Sandbox;
import dev.baton.orchestrator.sandbox.Session;
import dev.baton.orchestrator.sandbox.Site;
import dev.baton.orchestrator.sandbox.Unchecked;
import dev.baton.orchestrator.sandbox.Waiting;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.value.NodeName;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.zookeeper.server.ZooKeeperServerMain;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The steps of docs/security.md, under load, with a ZooKeeper that speaks only mutual TLS. */
class SecurityIT {
  private static final String PASSWORD = "n'ext \\ \"pässword\" 7";
  private static final String SECRET = "the:next secret";

  @TempDir Path keys;
  private Sandbox sandbox;
  private Process zooKeeper;

  @Test
  void tlsIsTurnedOnAndEverySecretRotatedWhileWritesGoOn() throws IOException {
    assumeFalse(Releases.isOldest(), "5.7.20 has no TLS 1.2");
    Authority authority = new Authority(keys, "authority");
    Path identity = authority.issue("loopback", "IP:127.0.0.1");
    int port = Site.freePort();
    configureZooKeeper(port, identity, authority);
    startZooKeeper();
    // Named twice, so that the daemons choose a member as they do in an ensemble.
    String member = Site.LOOPBACK + ":" + port;
    try (Sandbox made = new Sandbox(member + "," + member)) {
      sandbox = made;
      for (Site site : Site.loopback(3)) {
        Host host = sandbox.add(site, Releases.underTest());
        host.mysqld()
            .addOptions(
                "ssl-cert=" + keys.resolve("loopback.crt"),
                "ssl-key=" + keys.resolve("loopback.key"));
        host.configure("zookeeper.tls_ca", authority.certificate().toString());
        host.configure("zookeeper.tls_identity", identity.toString());
      }
      try {
        Cluster.start(sandbox);
        rotate(authority);
      } catch (RuntimeException | AssertionError failure) {
        throw new AssertionError("the logs are in " + sandbox.keepLogs(), failure);
      }
    } finally {
      Processes.kill(zooKeeper);
    }
  }

  @Test
  void aServerWhoseTlsIsTooOldIsNamed() {
    Authority authority = new Authority(keys, "old");
    try (Sandbox own = new Sandbox()) {
      Host host = own.add(Site.loopback("db1"), Releases.of("5.7"));
      host.mysqld()
          .addOptions(
              "tls-version=TLSv1.1",
              "ssl-cert=" + authority.certificate(),
              "ssl-key=" + authority.traditionalKey());
      own.startServers();

      assertOneLine(
          host.baton("init", "--admin-user", "root", "--yes"), FAILED, "TLS 1.2", "5.7.28");
    }
  }

  private void rotate(Authority authority) {
    Host db1 = sandbox.host("db1");
    Host db2 = sandbox.host("db2");
    Ledger ledger = sandbox.startLedger(Cluster.LOAD);
    String ca = authority.certificate().toString();
    Consumer<Host> prepare =
        host -> {
          host.configure("mysql.tls_ca", ca);
          host.configure("mysql.next_password", PASSWORD);
          host.configure("zookeeper.next_secret", SECRET);
        };
    prepare.accept(db1);
    refusesStrangers(db1, ca);
    assertOneLine(db1.baton("rotate", "--yes"), REFUSED, "db1, db2, db3", "restart");

    restartAll(prepare);
    eventually(() -> assertEnded(db1.baton("status"), FAILED, "does not verify its source"));
    assertThat(db1.run("rotate", "--yes")).contains("run 'baton rotate' again");
    sandbox.awaitHealthy();
    for (Host host : sandbox.hosts()) {
      assertThatThrownBy(() -> logIn(host, sandbox.secret())).hasMessageContaining("denied");
      logIn(host, PASSWORD);
    }
    // The daemons still have the old password first, and db1 gets its first channel.
    db1.run("switchover", "--to", "db2", "--yes");

    restartAll(
        host -> {
          host.configure("mysql.password", PASSWORD);
          host.configure("mysql.next_password", "");
          host.configure("zookeeper.secret", SECRET);
          host.configure("zookeeper.next_secret", "");
        });
    db1.run("rotate", "--yes");
    sandbox.awaitHealthy();
    for (Host replica : List.of(db1, sandbox.host("db3"))) {
      assertThat(Servers.channel(replica))
          .containsEntry("Source_SSL_Verify_Server_Cert", "Yes")
          .containsEntry("Source_SSL_CA_File", ca);
    }
    Processes.kill(zooKeeper);
    startZooKeeper();
    sandbox.awaitHealthy();
    assertThat(ledger.awaitWrite()).isEqualTo("db2");
    db2.mysqld().kill();
    eventually(() -> assertThat(ledger.awaitWrite()).isNotEqualTo("db2"));
    Host last = sandbox.host(ledger.awaitWrite());
    ledger.close();
    assertThat(ledger.lostOn(last)).isEmpty();
    assertThat(ledger.acknowledgements().overlapping()).isEmpty();

    db1.configure("zookeeper.secret", sandbox.secret());
    assertOneLine(db1.baton("status"), WRONG_USAGE, "denies access");
    for (Host host : sandbox.hosts()) {
      assertThat(Unchecked.get(() -> Files.readString(host.daemonLog())))
          .doesNotContain(PASSWORD, SECRET, sandbox.secret());
    }
  }

  /** Another authority, and a name that the certificate lacks. */
  private void refusesStrangers(Host host, String ca) {
    String stranger = new Authority(keys, "stranger").certificate().toString();
    host.configure("mysql.tls_ca", stranger);
    assertOneLine(
        host.baton("init", "--admin-user", "root", "--dry-run"), WRONG_USAGE, "cannot be trusted");
    host.configure("mysql.tls_ca", ca);

    // The configuration has no other name for loopback, but an endpoint can be given one.
    Member misnamed =
        new Member(new NodeName(host.name()), "localhost", host.site().port(), "", 0, false, null);
    assertThatThrownBy(() -> open(host, misnamed)).rootCause().hasMessageContaining("localhost");
    host.configure("mysql.tls_verify", "ca");
    Unchecked.run(() -> open(host, misnamed));
    host.configure("mysql.tls_verify", "identity");

    host.configure("zookeeper.tls_ca", stranger);
    assertOneLine(host.baton("status"), FAILED, "zookeeper.tls_ca");
    host.configure("zookeeper.tls_ca", ca);
  }

  private static void open(Host host, Member member) throws SQLException {
    dev.baton.agent.mysql.Session.open(Endpoint.of(HostConfig.read(host.configFile()), member))
        .close();
  }

  private void restartAll(Consumer<Host> edit) {
    sandbox.hosts().forEach(edit);
    for (Host host : sandbox.hosts()) {
      host.stopDaemon();
      long starts = starts(host);
      host.startDaemon();
      Waiting.until(host + " runs", () -> starts(host) > starts);
    }
  }

  private static long starts(Host host) {
    return Unchecked.get(() -> Files.readAllLines(host.daemonLog())).stream()
        .filter(line -> line.endsWith("is running"))
        .count();
  }

  private static void logIn(Host host, String password) {
    new Session(
            host.site().endpoint(),
            Map.of("user", "baton", "password", password, "sslMode", "REQUIRED"))
        .close();
  }

  private void configureZooKeeper(int port, Path identity, Authority authority) throws IOException {
    Files.write(
        keys.resolve("zoo.cfg"),
        List.of(
            "tickTime=500",
            "dataDir=" + keys.resolve("zookeeper"),
            "preAllocSize=1024",
            "admin.enableServer=false",
            "secureClientPortAddress=" + Site.LOOPBACK,
            "secureClientPort=" + port,
            "serverCnxnFactory=org.apache.zookeeper.server.NettyServerCnxnFactory",
            "ssl.keyStore.location=" + identity,
            "ssl.trustStore.type=PEM",
            "ssl.trustStore.location=" + authority.certificate()));
  }

  private void startZooKeeper() {
    zooKeeper =
        Processes.start(
            new ProcessBuilder(
                System.getProperty("java.home") + "/bin/java",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                ZooKeeperServerMain.class.getName(),
                keys.resolve("zoo.cfg").toString()),
            keys.resolve("zookeeper.log"));
  }
}
