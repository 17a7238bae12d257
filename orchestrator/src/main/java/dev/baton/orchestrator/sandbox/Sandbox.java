package dev.baton.orchestrator.sandbox;

import dev.baton.agent.Failure;
import dev.baton.policies.value.BinlogPosition;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * A throwaway cluster of real servers and daemons under one private directory.
 *
 * <p>Add hosts, then {@link #startServers}, {@link #replicate} and {@link #startBaton}. The first
 * host is the first primary.
 */
public final class Sandbox implements AutoCloseable {
  public static final String CLUSTER = "shop";

  /** An account that may only read and write the schema {@code shop}. */
  public static final String APPLICATION = "app";

  /** An account with every privilege, which also replicates until Baton takes over. */
  public static final String ADMINISTRATOR = "dba";

  private final Path directory;
  private final @Nullable EmbeddedZooKeeper zooKeeper;
  private final String connectString;
  private final String secret = UUID.randomUUID().toString().substring(0, 23);
  private final List<Host> hosts = new CopyOnWriteArrayList<>();
  private final List<Ledger> ledgers = new CopyOnWriteArrayList<>();
  private volatile boolean keepLogs;
  private boolean closed;

  /** With a ZooKeeper of its own on loopback. */
  public Sandbox() {
    this(null);
  }

  /** With the ZooKeeper at this connect string, or one of its own if that is null. */
  public Sandbox(@Nullable String ensemble) {
    directory = Unchecked.get(() -> Files.createTempDirectory("baton-"));
    if (ensemble == null) {
      zooKeeper = new EmbeddedZooKeeper(directory.resolve("zookeeper"));
      zooKeeper.start();
      connectString = zooKeeper.connectString();
    } else {
      zooKeeper = null;
      connectString = ensemble;
    }
    Processes.atExit(this::close);
  }

  public Path directory() {
    return directory;
  }

  public EmbeddedZooKeeper zooKeeper() {
    return Objects.requireNonNull(zooKeeper, "this sandbox uses an outside ZooKeeper");
  }

  /** The password of every account but root, and ZooKeeper's secret. */
  public String secret() {
    return secret;
  }

  public List<Host> hosts() {
    return List.copyOf(hosts);
  }

  public Host host(String name) {
    return hosts.stream().filter(host -> host.name().equals(name)).findFirst().orElseThrow();
  }

  /** Writes a host's files and starts nothing, so that they can still be changed. */
  public Host add(Site site, MysqlRelease release) {
    Host host = new Host(site, directory.resolve(site.name()), release, hosts.size() + 1);
    host.configure("cluster", CLUSTER);
    host.configure("zookeeper.connect", connectString);
    host.configure("zookeeper.secret", secret);
    host.configure("mysql.password", secret);
    hosts.add(host);
    return host;
  }

  /** Before the servers start: they replicate by binlog position. */
  public void withoutGtids() {
    hosts.forEach(
        host -> host.mysqld().addOptions("gtid-mode=OFF", "enforce-gtid-consistency=OFF"));
  }

  /** Starts every mysqld, each with the accounts and an empty {@code shop.orders}. */
  public void startServers() {
    Waiting.inParallel(
        hosts,
        host -> {
          host.mysqld().start();
          try (Session root = host.mysqld().session()) {
            root.execute("SET sql_log_bin = 0");
            root.rows(
                "CREATE USER ? IDENTIFIED BY ?, ? IDENTIFIED BY ?",
                ADMINISTRATOR,
                secret,
                APPLICATION,
                secret);
            root.rows("GRANT ALL ON *.* TO ? WITH GRANT OPTION", ADMINISTRATOR);
            root.rows("GRANT SELECT, INSERT, UPDATE, DELETE ON shop.* TO ?", APPLICATION);
            root.execute(
                "CREATE DATABASE shop", "CREATE TABLE shop.orders (id BIGINT PRIMARY KEY)");
          }
        });
  }

  /** Makes every other server a replica of the first. */
  public void replicate() {
    Waiting.inParallel(hosts.subList(1, hosts.size()), host -> replicate(host, hosts.get(0)));
  }

  /** Sets up plain asynchronous replication, as an operator would have before Baton. */
  public void replicate(Host replica, Host source) {
    replicate(replica, source, new BinlogPosition("binlog.000001", 4));
  }

  /** The position counts only without GTIDs. */
  public void replicate(Host replica, Host source, BinlogPosition from) {
    try (Session root = replica.mysqld().session()) {
      root.execute("SET GLOBAL read_only = ON", "STOP REPLICA FOR CHANNEL ''");
      root.rows(
          "CHANGE REPLICATION SOURCE TO SOURCE_HOST = ?, SOURCE_PORT = ?, SOURCE_USER = ?,"
              + " SOURCE_PASSWORD = ?"
              + (root.column("SELECT @@gtid_mode").contains("ON")
                  ? ", SOURCE_AUTO_POSITION = 1"
                  : ", SOURCE_LOG_FILE = '" + from.file() + "', SOURCE_LOG_POS = " + from.offset())
              + (replica.mysqld().release().is("5.7") ? "" : ", GET_SOURCE_PUBLIC_KEY = 1")
              + " FOR CHANNEL ''",
          source.site().address(),
          source.site().port(),
          ADMINISTRATOR,
          secret);
      root.execute("START REPLICA FOR CHANNEL ''");
      Waiting.until(
          replica + " replicates from " + source,
          () ->
              "Yes"
                  .equals(
                      root.rows("SHOW REPLICA STATUS FOR CHANNEL ''")
                          .get(0)
                          .get("Replica_IO_Running")));
    }
  }

  /** Runs {@code init} on every host, starts the daemons, and waits for a healthy cluster. */
  public String startBaton() {
    hosts.get(0).init();
    Waiting.inParallel(hosts.subList(1, hosts.size()), Host::init);
    hosts.forEach(Host::startDaemon);
    // Asking MySQL is far cheaper than running 'status' while the daemons need the processor.
    String logins = "SELECT user FROM performance_schema.replication_connection_configuration";
    for (Host replica : hosts.subList(1, hosts.size())) {
      Waiting.until(
          "Baton has attached " + replica,
          () ->
              replica.mysqld().column(logins).stream().anyMatch(user -> user.startsWith("baton")));
    }
    return awaitHealthy();
  }

  /** Waits until {@code baton status} succeeds, and gives what it printed. */
  public String awaitHealthy() {
    AtomicReference<String> report = new AtomicReference<>("");
    try {
      Waiting.until(
          "the cluster is healthy",
          () -> {
            Processes.Result status = hosts.get(0).baton("status");
            report.set(status.out() + status.err());
            return status.status() == 0;
          });
    } catch (Failure unhealthy) {
      throw Failure.failed(unhealthy.getMessage() + ":\n" + report.get());
    }
    return Objects.requireNonNull(report.get());
  }

  /** Starts writers, which stop with the sandbox at the latest. */
  public Ledger startLedger(Ledger.Load load) {
    Ledger ledger = new Ledger(hosts, load, secret);
    ledgers.add(ledger);
    return ledger;
  }

  /** Makes {@link #close} leave all but the servers' data, and gives the place. */
  public Path keepLogs() {
    keepLogs = !Processes.isExiting(); // What fails after Ctrl-C is no failure.
    return directory;
  }

  @Override
  public synchronized void close() {
    if (closed) {
      return;
    }
    closed = true;
    hosts.forEach(Host::killDaemon);
    hosts.forEach(Host::kill);
    ledgers.forEach(Ledger::close);
    if (zooKeeper != null) {
      zooKeeper.close();
    }
    if (keepLogs) {
      hosts.forEach(host -> Directories.delete(host.mysqld().data()));
    } else {
      Directories.delete(directory);
    }
  }
}
