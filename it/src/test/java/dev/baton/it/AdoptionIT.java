package dev.baton.it;

import static dev.baton.it.Outcomes.REFUSED;
import static dev.baton.it.Outcomes.assertEnded;
import static dev.baton.it.Outcomes.assertOperation;
import static dev.baton.it.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.orchestrator.sandbox.Acknowledgements.Ack;
import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Processes;
import dev.baton.orchestrator.sandbox.Sandbox;
import dev.baton.orchestrator.sandbox.Session;
import dev.baton.orchestrator.sandbox.Site;
import dev.baton.orchestrator.sandbox.Unchecked;
import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.zookeeper.KeeperException.NoAuthException;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * {@code init} on running replication, in awkward surroundings: IPv6, one node's name a prefix of
 * another's, autocommit off by default, and a ZooKeeper member whose name does not resolve.
 */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class AdoptionIT {
  @RegisterExtension static final Cluster cluster = new Cluster(AdoptionIT::replicateWithoutBaton);

  private static void replicateWithoutBaton(Sandbox sandbox) {
    boolean ipv6 =
        Unchecked.get(() -> NetworkInterface.getByInetAddress(InetAddress.getAllByName("::1")[0]))
            != null;
    // With a hosts file of its own, the JVM asks no name server.
    Path names = sandbox.directory().resolve("hosts");
    Unchecked.run(() -> Files.writeString(names, Site.LOOPBACK + " localhost\n"));
    for (String name : List.of("db1", "db10", "db2")) {
      Site site = new Site(name, ipv6 ? "::1" : Site.LOOPBACK, Site.freePort(), List.of());
      Host host = sandbox.add(site, Releases.underTest());
      host.mysqld().addOptions("autocommit=OFF");
      host.export("BATON_JAVA_OPTS", "-Djdk.net.hosts.file=" + names);
      host.configure(
          "zookeeper.connect", "gone.invalid:2181," + sandbox.zooKeeper().connectString());
    }
    sandbox.startServers();
    sandbox.replicate();
  }

  private static void adopt() {
    if (!cluster.host("db1").daemonIsRunning()) {
      cluster.sandbox().startBaton();
    }
  }

  private static Processes.Result init(Host host, String... more) {
    return host.baton(
        Stream.concat(Stream.of("init", "--admin-user", "root"), Stream.of(more))
            .toArray(String[]::new));
  }

  @Test
  @Order(0)
  void refusesWhatItCannotAdoptThenAdoptsWithNoRestart() {
    Host primary = cluster.host("db1");
    Host replica = cluster.host("db10");
    List<Object> before = Servers.fingerprint(cluster.hosts());

    assertEnded(init(replica, "--yes"), REFUSED, "primary");
    assertEnded(init(primary), REFUSED, "--yes");
    assertThat(init(primary, "--dry-run").status()).isZero();
    assertThat(Servers.fingerprint(cluster.hosts())).isEqualTo(before);

    List<Session> sessions = cluster.hosts().stream().map(host -> host.mysqld().session()).toList();
    adopt();

    for (Session older : sessions) {
      assertThat(older.column("SELECT 1")).containsExactly("1");
      older.close();
    }
    assertThat(cluster.ledger().acknowledgements().all().stream().map(Ack::streak).distinct())
        .as("the writer was never refused or cut off")
        .hasSize(1);
    assertThat(Servers.counter(primary, "Rpl_semi_sync_%_clients")).isEqualTo(2);
  }

  @Test
  void initCanBeRepeated() {
    adopt();
    long term = cluster.status().term();
    List<Object> before = Servers.fingerprint(cluster.hosts());

    cluster.primary().init();
    cluster.except(cluster.primary()).get(0).init();

    assertThat(Servers.fingerprint(cluster.hosts())).isEqualTo(before);
    assertThat(cluster.awaitHealthy().term()).isEqualTo(term);
  }

  @Test
  void initRefusesAServerIdThatAMemberHas() {
    adopt();
    Host twin = cluster.host("db2");
    String own = Servers.variable(twin, "server_id");
    twin.mysqld()
        .execute("SET GLOBAL server_id = " + Servers.variable(cluster.host("db10"), "server_id"));

    assertEnded(init(twin, "--yes"), REFUSED, "server_id", "db10");

    twin.mysqld().execute("SET GLOBAL server_id = " + own);
  }

  @Test
  void initLogsInWithAPasswordThatTheServerHasNotCached() {
    adopt();
    Host host = cluster.host("db2");
    host.mysqld().execute("FLUSH LOCAL PRIVILEGES");
    ProcessBuilder init = host.command("init", "--admin-user", Sandbox.ADMINISTRATOR, "--yes");
    init.environment().put("BATON_ADMIN_PASSWORD", cluster.sandbox().secret());

    assertEnded(Processes.run(init), 0, "db2 is a member");
  }

  @Test
  void itsAccountsHaveFewPrivileges() {
    adopt();
    for (Host host : cluster.hosts()) {
      Function<String, List<String>> privileges =
          grantee ->
              host.mysqld()
                  .column(
                      "SELECT DISTINCT privilege_type FROM information_schema.user_privileges"
                          + " WHERE grantee REGEXP ?",
                      grantee);
      assertThat(privileges.apply("^'baton_")).containsExactly("REPLICATION SLAVE");
      assertThat(privileges.apply("^'baton'@"))
          .isNotEmpty()
          .doesNotContain("FILE", "SHUTDOWN", "INSERT", "UPDATE", "DELETE", "DROP", "ALTER");
      assertThat(privileges.apply("^'baton'@").contains("SUPER"))
          .as("SUPER, which only 5.7 needs")
          .isEqualTo(Releases.isOldest());
      assertThat(
              host.mysqld()
                  .column(
                      "SELECT user FROM mysql.user WHERE grant_priv = 'Y' AND account_locked ="
                          + " 'N'"))
          .containsExactlyInAnyOrder("root", Sandbox.ADMINISTRATOR);
    }
  }

  @Test
  void itsZnodesAreClosedToOthers() {
    adopt();
    Sandbox sandbox = cluster.sandbox();
    try (Znodes owner = Znodes.connect(sandbox, sandbox.secret());
        Znodes other = Znodes.connect(sandbox, "another secret")) {
      assertThat(owner.tree(Znodes.ROOT))
          .hasSizeGreaterThan(3)
          .allSatisfy(
              path ->
                  assertThat(owner.client().getACL().forPath(path))
                      .as(path)
                      .allMatch(acl -> acl.getId().getScheme().equals("digest")));
      assertThatThrownBy(() -> other.client().getChildren().forPath(Znodes.ROOT))
          .isInstanceOf(NoAuthException.class);
      assertThatThrownBy(() -> other.client().create().forPath(Znodes.ROOT + "/other"))
          .isInstanceOf(NoAuthException.class);
    }
  }

  @Test
  void worksThereAndKeepsItsSecrets() throws IOException {
    adopt();
    Sandbox sandbox = cluster.sandbox();
    Host ten = cluster.host("db10");
    cluster.switchTo(ten);
    cluster.awaitHealthy();
    ten.mysqld().kill();
    Host next = cluster.successorOf(ten);
    eventually(() -> assertOperation(cluster.lastOperation(), "failover", "done", ten, next));

    try (Znodes owner = Znodes.connect(sandbox, sandbox.secret())) {
      assertThat(owner.tree(Znodes.ROOT).stream().map(owner::text))
          .noneMatch(text -> text.contains(sandbox.secret()));
    }
    try (Stream<Path> logs =
        Files.find(sandbox.directory(), 2, (path, kind) -> path.toString().endsWith(".log"))) {
      assertThat(logs)
          .hasSizeGreaterThan(6)
          .allSatisfy(log -> assertThat(log).content().doesNotContain(sandbox.secret()));
    }
    assertThat(
            ProcessHandle.current()
                .descendants()
                .map(child -> child.info().commandLine().orElse("")))
        .noneMatch(line -> line.contains(sandbox.secret()));
  }
}
