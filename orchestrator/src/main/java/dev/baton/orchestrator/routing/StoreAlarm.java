package dev.baton.orchestrator.routing;

import dev.baton.agent.Threads;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.store.Zoo;
import java.time.Instant;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The one alert that no leader can record or send: this host cannot reach ZooKeeper. */
public final class StoreAlarm {
  private static final Logger LOG = LoggerFactory.getLogger(StoreAlarm.class);
  private static final int LASTING_SECONDS = 10;

  private final HostConfig config;
  private final Zoo zoo;
  private int secondsLost;

  private StoreAlarm(HostConfig config, Zoo zoo) {
    this.config = config;
    this.zoo = zoo;
  }

  public static void start(HostConfig config, Zoo zoo) {
    if (config.traffic().webhook() != null) {
      Threads.repeat("store-alarm", new StoreAlarm(config, zoo)::round);
    }
  }

  private void round() throws InterruptedException {
    Thread.sleep(1_000);
    if (zoo.isConnected()) {
      if (secondsLost >= LASTING_SECONDS) {
        alert("zookeeper-back", "reaches ZooKeeper again");
      }
      secondsLost = 0;
    } else if (++secondsLost == LASTING_SECONDS) {
      alert("zookeeper-lost", "cannot reach ZooKeeper; without it there is no failover");
    }
  }

  private void alert(String event, String what) {
    Instant now = Instant.now();
    String id = config.cluster() + "-" + config.node() + "-" + now.toEpochMilli();
    String text = config.cluster() + ": " + config.node() + " " + what;
    Webhook.Alert alert =
        new Webhook.Alert(id, config.cluster(), event, text, now.toString(), null, null, null);
    String failure = new Webhook(config).send(alert, () -> {});
    if (!failure.isEmpty()) {
      LOG.warn("the alert '{}' failed: {}", event, failure);
    }
  }
}
