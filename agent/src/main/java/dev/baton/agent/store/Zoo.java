package dev.baton.agent.store;

import dev.baton.agent.Failure;
import dev.baton.agent.Threads;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.config.Security;
import io.github.resilience4j.retry.Retry;
import io.github.resilience4j.retry.RetryConfig;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.state.SessionConnectionStateErrorPolicy;
import org.apache.curator.retry.RetryNTimes;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.ConnectStringParser;
import org.apache.zookeeper.client.HostProvider;
import org.apache.zookeeper.client.StaticHostProvider;
import org.apache.zookeeper.client.ZKClientConfig;
import org.jspecify.annotations.Nullable;

/** The ZooKeeper session of one process, with its ACLs, its retries and its errors. */
public final class Zoo implements AutoCloseable {
  private static final int CONNECT_MILLIS = 1_500;

  /** Long enough to try past a member or two that is down. */
  private static final int FIRST_CONTACT_SECONDS = 4;

  private static final Retry CONNECTION_LOSS =
      Retry.of(
          "zookeeper",
          RetryConfig.custom()
              .maxAttempts(3)
              .waitDuration(Duration.ofMillis(100))
              .retryExceptions(KeeperException.ConnectionLossException.class)
              .build());

  /** A call on the client. */
  interface Call<T> {
    T on(CuratorFramework client) throws Exception;
  }

  private final CuratorFramework client;
  private final HostConfig config;
  private final Access access;

  /** Starts to connect, and does not wait. */
  public Zoo(HostConfig config) {
    this(config, false);
  }

  private Zoo(HostConfig config, boolean daemon) {
    this.config = config;
    this.access = Access.of(config);
    ZKClientConfig options = new ZKClientConfig();
    options.setProperty(ZKClientConfig.ENABLE_CLIENT_SASL_KEY, "false");
    secure(options, config.security());
    client =
        CuratorFrameworkFactory.builder()
            .connectString(config.zookeeper())
            // Given options of its own, Curator would bypass this factory.
            .zookeeperFactory(
                (connect, millis, watcher, readOnly) -> {
                  List<InetSocketAddress> members =
                      new ConnectStringParser(connect).getServerAddresses();
                  HostProvider hosts =
                      daemon && members.size() > 1
                          ? new Dialler(members, millis)
                          : new StaticHostProvider(members);
                  return new ZooKeeper(connect, millis, watcher, readOnly, hosts, options);
                })
            .ensembleTracker(false)
            .sessionTimeoutMs(config.sessionMillis())
            .connectionTimeoutMs(Math.min(CONNECT_MILLIS, config.sessionMillis()))
            .retryPolicy(new RetryNTimes(0, 0))
            // An election inside the ensemble must not cost Baton its leader; the epoch fences.
            .connectionStateErrorPolicy(new SessionConnectionStateErrorPolicy())
            .authorization(access.logins())
            .aclProvider(access)
            .dontUseContainerParents()
            .defaultData(new byte[0])
            .build();
    client.start();
  }

  /** Like the constructor, for a session that must be back soon after a host is lost. */
  public static Zoo forDaemon(HostConfig config) {
    return new Zoo(config, true);
  }

  private static void secure(ZKClientConfig options, Security security) {
    if (security.zookeeperCa() == null) {
      return;
    }
    // One connection needs neither Netty's buffer pools nor a native TLS library.
    System.setProperty("io.netty.allocator.type", "unpooled");
    System.setProperty("io.netty.handler.ssl.noOpenSsl", "true");
    options.setProperty(ZKClientConfig.SECURE_CLIENT, "true");
    options.setProperty(
        ZKClientConfig.ZOOKEEPER_CLIENT_CNXN_SOCKET, "org.apache.zookeeper.ClientCnxnSocketNetty");
    options.setProperty("zookeeper.ssl.hostnameVerification", "true");
    options.setProperty("zookeeper.ssl.trustStore.type", "PEM");
    options.setProperty("zookeeper.ssl.trustStore.location", security.zookeeperCa().toString());
    if (security.zookeeperIdentity() != null) {
      options.setProperty("zookeeper.ssl.keyStore.type", "PEM");
      options.setProperty(
          "zookeeper.ssl.keyStore.location", security.zookeeperIdentity().toString());
    }
  }

  CuratorFramework client() {
    return client;
  }

  Access access() {
    return access;
  }

  Layout layout() {
    return new Layout(config.cluster());
  }

  public boolean isConnected() {
    return client.getZookeeperClient().isConnected();
  }

  /** For a call that is safe to repeat. */
  <T> T call(Call<T> call) {
    return once(
        unused -> {
          if (!client.blockUntilConnected(FIRST_CONTACT_SECONDS, TimeUnit.SECONDS)) {
            throw new KeeperException.ConnectionLossException();
          }
          return CONNECTION_LOSS.executeCallable(() -> call.on(client));
        });
  }

  <T> T once(Call<T> call) {
    try {
      return call.on(client);
    } catch (KeeperException.NoAuthException denied) {
      throw Failure.usage(
          "ZooKeeper denies access to "
              + layout().root()
              + "; zookeeper.secret must be the one that 'baton init' used, or that 'baton rotate' last put in force");
    } catch (KeeperException.ConnectionLossException
        | KeeperException.SessionExpiredException lost) {
      throw Failure.failed(
          "cannot reach ZooKeeper at "
              + config.zookeeper()
              + "; check that it runs and that zookeeper.connect is right"
              + (config.security().zookeeperCa() == null
                  ? ""
                  : ", that this is its TLS port, that its certificate names that host and is signed by zookeeper.tls_ca, and whether it wants zookeeper.tls_identity"));
    } catch (KeeperException.BadVersionException | KeeperException.NodeExistsException raced) {
      throw Failure.failed("somebody else changed " + layout().root() + " meanwhile; try again");
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      throw Failure.failed("interrupted while waiting for ZooKeeper");
    } catch (Failure failure) {
      throw failure;
    } catch (Exception error) {
      throw Failure.failed("ZooKeeper: " + Failure.rootCause(error));
    }
  }

  /** Returns once the session has ended, without the 100 ms that the client then sleeps. */
  @Override
  public void close() {
    ZooKeeper session = session();
    Thread closing = Threads.named("close").newThread(client::close);
    closing.start();
    for (boolean open = true; open; ) {
      open = Threads.join(closing, 1) && (session == null || session.getState().isAlive());
    }
  }

  private @Nullable ZooKeeper session() {
    try {
      return isConnected() ? client.getZookeeperClient().getZooKeeper() : null;
    } catch (Exception closed) {
      return null;
    }
  }
}
