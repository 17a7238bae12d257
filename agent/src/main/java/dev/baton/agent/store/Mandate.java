package dev.baton.agent.store;

import dev.baton.agent.Failure;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.HistoryEntry;
import java.util.ArrayList;
import java.util.List;
import org.apache.curator.framework.api.transaction.CuratorOp;
import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;

/**
 * One leadership's right to amend the record. An election only picks who tries; every write here is
 * conditional on the epoch and on the record's version. After any failure the mandate is void.
 */
public final class Mandate {
  private static final int REHEARSALS = 250;
  private static final int ANY_VERSION = -1;

  private final Zoo zoo;
  private final Layout layout;
  private final int epoch;
  private ClusterRecord record;
  private Stat written = new Stat();

  /** Takes the next epoch, which deposes every earlier leader, and only then reads the record. */
  public Mandate(Zoo zoo) {
    this.zoo = zoo;
    this.layout = zoo.layout();
    this.epoch = zoo.once(client -> client.setData().forPath(layout.epoch())).getVersion();
    Stat read = written;
    byte[] bytes =
        zoo.once(client -> client.getData().storingStatIn(read).forPath(layout.record()));
    this.record = Json.decode(bytes, ClusterRecord.class, layout.record());
    amend(record.withEpoch(epoch), null);
  }

  /** Runs the transactions of a leader with nothing to change, so that they are compiled. */
  public static void rehearse(Zoo zoo) {
    try {
      for (int i = 0; i < REHEARSALS && zoo.isConnected(); i++) {
        check(zoo, ANY_VERSION);
      }
    } catch (Failure noStore) {
      // The first real ones are only slower.
    }
  }

  public ClusterRecord record() {
    return record;
  }

  public void amend(ClusterRecord next, @Nullable HistoryEntry ended) {
    int version = written.getVersion();
    written =
        zoo.once(
            client -> {
              List<CuratorOp> steps = new ArrayList<>();
              steps.add(
                  client
                      .transactionOp()
                      .setData()
                      .withVersion(version)
                      .forPath(layout.record(), Json.encode(next)));
              steps.add(client.transactionOp().check().withVersion(epoch).forPath(layout.epoch()));
              if (ended != null) {
                String path = layout.history(ended.intent().id());
                // A record that 'init' replaced may have used the id first; that must not block
                // this one.
                steps.add(
                    client.checkExists().forPath(path) == null
                        ? client.transactionOp().create().forPath(path, Json.encode(ended))
                        : client.transactionOp().setData().forPath(path, Json.encode(ended)));
              }
              return client.transaction().forOperations(steps).get(0).getResultStat();
            });
    record = next;
  }

  /** Throws unless the ensemble's quorum still has this epoch. Safe on any thread. */
  public void prove() {
    check(zoo, epoch);
  }

  private static void check(Zoo zoo, int epoch) {
    zoo.once(
        client ->
            client
                .transaction()
                .forOperations(
                    client
                        .transactionOp()
                        .check()
                        .withVersion(epoch)
                        .forPath(zoo.layout().epoch())));
  }

  /** Somebody else has written the record since. */
  public boolean isOvertaken(View view) {
    return view.recordZxid() > written.getMzxid();
  }
}
