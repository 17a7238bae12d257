package dev.baton.agent.store;

import dev.baton.agent.config.HostConfig;
import dev.baton.agent.config.Secret;
import java.nio.charset.StandardCharsets;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.List;
import org.apache.curator.framework.AuthInfo;
import org.apache.curator.framework.api.ACLProvider;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Id;
import org.apache.zookeeper.server.auth.DigestAuthenticationProvider;

/** A znode is open to each secret that its creator had, and to nothing else. */
record Access(List<Secret> secrets, boolean hasCertificate) implements ACLProvider {
  private static final String SCHEME = "digest";

  static Access of(HostConfig config) {
    Secret next = config.security().nextZookeeperSecret();
    return new Access(
        next == null ? List.of(config.zookeeperSecret()) : List.of(config.zookeeperSecret(), next),
        config.security().zookeeperIdentity() != null);
  }

  List<AuthInfo> logins() {
    List<AuthInfo> logins = new ArrayList<>();
    for (Secret secret : secrets) {
      logins.add(new AuthInfo(SCHEME, login(secret).getBytes(StandardCharsets.UTF_8)));
    }
    return logins;
  }

  private static String login(Secret secret) {
    return "baton:" + secret.reveal();
  }

  /** "The creator" would take in its certificate, which then outlives every change of secret. */
  @Override
  public List<ACL> getDefaultAcl() {
    if (!hasCertificate) {
      return ZooDefs.Ids.CREATOR_ALL_ACL;
    }
    List<ACL> acl = new ArrayList<>();
    try {
      for (Secret secret : secrets) {
        Id id = new Id(SCHEME, DigestAuthenticationProvider.generateDigest(login(secret)));
        acl.add(new ACL(ZooDefs.Perms.ALL, id));
      }
    } catch (NoSuchAlgorithmException unknown) {
      throw new IllegalStateException(unknown);
    }
    return acl;
  }

  /** Clusters with other secrets share the base, where nobody may delete. */
  @Override
  public List<ACL> getAclForPath(String path) {
    ACL shared = new ACL(ZooDefs.Perms.CREATE | ZooDefs.Perms.READ, ZooDefs.Ids.ANYONE_ID_UNSAFE);
    return path.equals(Layout.BASE) ? new ArrayList<>(List.of(shared)) : getDefaultAcl();
  }
}
