package dev.baton.orchestrator.sandbox;

import java.net.InetSocketAddress;
import java.nio.file.Path;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ZooKeeperServer;
import org.jspecify.annotations.Nullable;

/** A one-member ZooKeeper inside this JVM. It keeps its port and its data across a restart. */
public final class EmbeddedZooKeeper implements AutoCloseable {
  private static final int TICK_MILLIS = 500;
  private static final int UNLIMITED_CLIENTS = 0;

  static {
    // In kilobytes. By default each transaction log starts at 64 MB.
    System.setProperty("zookeeper.preAllocSize", "1024");
  }

  private final Site site = Site.loopback("zookeeper");
  private final Path data;
  private @Nullable ServerCnxnFactory listener;

  EmbeddedZooKeeper(Path data) {
    this.data = data;
  }

  public String connectString() {
    return site.endpoint();
  }

  /** To back up or restore while it is stopped. */
  public Path data() {
    return data;
  }

  public void start() {
    Unchecked.run(
        () -> {
          ZooKeeperServer server = new ZooKeeperServer(data.toFile(), data.toFile(), TICK_MILLIS);
          server.setMaxSessionTimeout(60_000);
          listener =
              ServerCnxnFactory.createFactory(
                  new InetSocketAddress(site.address(), site.port()), UNLIMITED_CLIENTS);
          listener.startup(server);
        });
  }

  public boolean isRunning() {
    return listener != null;
  }

  public void stop() {
    if (listener != null) {
      ZooKeeperServer server = listener.getZooKeeperServer();
      listener.shutdown();
      listener = null;
      Unchecked.run(server.getTxnLogFactory()::close);
    }
  }

  /** Stops it, and starts it again with no data. */
  public void wipe() {
    stop();
    Directories.delete(data);
    start();
  }

  @Override
  public void close() {
    stop();
  }
}
