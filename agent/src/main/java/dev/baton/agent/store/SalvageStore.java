package dev.baton.agent.store;

import dev.baton.agent.salvage.Receipt;
import java.util.ArrayList;
import java.util.List;

/** Copies of the receipts, so that any host can say what was saved and where. No row is in them. */
public final class SalvageStore {
  private final Zoo zoo;
  private final String root;

  public SalvageStore(Zoo zoo) {
    this.zoo = zoo;
    this.root = zoo.layout().root() + "/salvage";
  }

  public void publish(Receipt receipt) {
    zoo.call(
        client ->
            client
                .create()
                .orSetData()
                .creatingParentsIfNeeded()
                .forPath(root + "/" + receipt.id(), Json.encode(receipt)));
  }

  public List<Receipt> receipts() {
    return zoo.call(
        client -> {
          List<Receipt> all = new ArrayList<>();
          if (client.checkExists().forPath(root) != null) {
            for (String id : client.getChildren().forPath(root)) {
              String path = root + "/" + id;
              all.add(Json.decode(client.getData().forPath(path), Receipt.class, path));
            }
          }
          return all;
        });
  }
}
