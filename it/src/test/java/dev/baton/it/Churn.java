package dev.baton.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Sandbox;
import dev.baton.orchestrator.sandbox.Session;
import dev.baton.orchestrator.sandbox.Unchecked;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;

/**
 * Random writes to a table with no key. Applied twice or not at all, any of them changes the
 * checksum with no error, and many are identical within one second.
 */
final class Churn implements AutoCloseable {
  static final String TABLE =
      "CREATE TABLE IF NOT EXISTS shop.keyless (bucket INT, total BIGINT, note BLOB)";

  private final List<Thread> writers = new ArrayList<>();
  private volatile boolean running = true;

  Churn(Sandbox sandbox, long seed) {
    for (Host host : sandbox.hosts()) {
      for (int i = 0; i < 2; i++) {
        Random random = new Random(seed + writers.size());
        Thread writer = new Thread(() -> keepWriting(host, sandbox.secret(), random));
        writer.setDaemon(true);
        writers.add(writer);
      }
    }
    writers.forEach(Thread::start);
  }

  private void keepWriting(Host host, String password, Random random) {
    while (running) {
      try (Session session =
          new Session(
              host.site().endpoint(),
              Map.of("user", Sandbox.APPLICATION, "password", password, "socketTimeout", "5000"))) {
        while (running) {
          session.execute(transaction(random));
          LockSupport.parkNanos(random.nextInt(10_000_000));
        }
      } catch (Session.Refusal notThePrimary) {
        LockSupport.parkNanos(100_000_000);
      }
    }
  }

  private static String[] transaction(Random random) {
    int bucket = random.nextInt(8);
    String insert = "INSERT INTO shop.keyless VALUES (" + bucket + ", 0, 'same')";
    String update = "UPDATE shop.keyless SET total = total + 1 WHERE bucket = " + bucket;
    return switch (random.nextInt(10)) {
      case 0, 1, 2, 3 -> new String[] {"INSERT INTO shop.keyless VALUES (0, 0, 'same')"};
      case 4, 5, 6 -> new String[] {update};
      case 7 -> new String[] {"DELETE FROM shop.keyless WHERE total > 3"};
      case 8 -> new String[] {"UPDATE shop.keyless SET total = 1 WHERE bucket = 99"};
      default -> new String[] {"BEGIN", insert, update, "COMMIT"};
    };
  }

  static void assertSameEverywhere(Cluster cluster) {
    cluster.awaitReplicated();
    String checksum = "CHECKSUM TABLE shop.keyless";
    Host primary = cluster.primary();
    for (Host replica : cluster.except(primary)) {
      assertThat(replica.mysqld().rows(checksum))
          .as("the keyless table on %s", replica)
          .isEqualTo(primary.mysqld().rows(checksum));
    }
  }

  @Override
  public void close() {
    running = false;
    writers.forEach(writer -> Unchecked.run(writer::join));
  }
}
