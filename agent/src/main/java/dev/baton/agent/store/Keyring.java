package dev.baton.agent.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.config.Secret;
import dev.baton.agent.config.Security;
import dev.baton.policies.value.NodeName;
import java.util.Optional;
import org.apache.curator.framework.CuratorFramework;
import org.apache.zookeeper.KeeperException;
import org.jspecify.annotations.Nullable;

/** ZooKeeper's part in a rotation: which daemons know the next secrets, and the znodes' ACLs. */
public final class Keyring {
  /** Checking a guess against it takes the present secrets and both of the next. */
  record Proof(String digest) {}

  private final Zoo zoo;
  private final Optional<Proof> own;

  Keyring(HostConfig config, Zoo zoo) {
    Security security = config.security();
    this.zoo = zoo;
    this.own =
        security.nextPassword() == null && security.nextZookeeperSecret() == null
            ? Optional.empty()
            : Optional.of(proof(config));
  }

  private static Proof proof(HostConfig config) {
    String key = text(config.password()) + text(config.zookeeperSecret());
    String next =
        text(config.security().nextPassword()) + text(config.security().nextZookeeperSecret());
    return new Proof(Hashing.hmacSha256(key.getBytes(UTF_8)).hashString(next, UTF_8).toString());
  }

  private static String text(@Nullable Secret secret) {
    return (secret == null ? "" : secret.reveal()) + "\n";
  }

  /** A daemon says, as it starts, which next secrets it has. */
  public void declare(NodeName node) {
    String path = path(node);
    zoo.call(
        client -> {
          client.delete().quietly().forPath(path);
          return own.isEmpty()
              ? path
              : client.create().creatingParentsIfNeeded().forPath(path, Json.encode(own.get()));
        });
  }

  /** Whether that node's daemon last started with the next secrets of this host's file. */
  public boolean agrees(NodeName node) {
    return zoo.call(client -> ClusterStore.fetch(client, path(node)))
        .map(znode -> znode.as(Proof.class))
        .equals(own);
  }

  private String path(NodeName node) {
    return zoo.layout().root() + "/rotation/" + node;
  }

  /** Opens every znode to the secrets of this host's file, and closes it to any other. */
  public void relock() {
    zoo.call(client -> relock(client, zoo.layout().root()));
  }

  private boolean relock(CuratorFramework client, String path) throws Exception {
    try {
      client.setACL().withACL(zoo.access().getDefaultAcl()).forPath(path);
      for (String child : client.getChildren().forPath(path)) {
        relock(client, path + "/" + child);
      }
      return true;
    } catch (KeeperException.NoNodeException gone) {
      return false;
    }
  }
}
