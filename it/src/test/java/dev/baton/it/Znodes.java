package dev.baton.it;

import dev.baton.orchestrator.sandbox.Sandbox;
import dev.baton.orchestrator.sandbox.Unchecked;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryOneTime;

/** A client of the sandbox's ZooKeeper. */
record Znodes(CuratorFramework client) implements AutoCloseable {
  static final String ROOT = "/baton/" + Sandbox.CLUSTER;

  static Znodes connect(Sandbox sandbox, String secret) {
    CuratorFramework client =
        CuratorFrameworkFactory.builder()
            .connectString(sandbox.zooKeeper().connectString())
            .authorization("digest", ("baton:" + secret).getBytes(StandardCharsets.UTF_8))
            .retryPolicy(new RetryOneTime(100))
            .build();
    client.start();
    return new Znodes(client);
  }

  /** This path and all below it. */
  List<String> tree(String path) {
    List<String> paths = new ArrayList<>(List.of(path));
    for (String child : Unchecked.get(() -> client.getChildren().forPath(path))) {
      paths.addAll(tree(path + "/" + child));
    }
    return paths;
  }

  String text(String path) {
    byte[] data = Unchecked.get(() -> client.getData().forPath(path));
    return data == null ? "" : new String(data, StandardCharsets.UTF_8);
  }

  @Override
  public void close() {
    client.close();
  }
}
