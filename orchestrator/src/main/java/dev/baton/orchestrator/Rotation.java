package dev.baton.orchestrator;

import dev.baton.agent.Failure;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.config.Secret;
import dev.baton.agent.mysql.Credentials;
import dev.baton.agent.mysql.Endpoint;
import dev.baton.agent.mysql.Errors;
import dev.baton.agent.mysql.Line;
import dev.baton.agent.mysql.Snapshots;
import dev.baton.agent.mysql.Tls;
import dev.baton.agent.store.ClusterStore;
import dev.baton.agent.store.Keyring;
import dev.baton.agent.store.View;
import dev.baton.policies.observed.Channel;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.recorded.Pause;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Spelling;
import io.github.resilience4j.retry.Retry;
import io.github.resilience4j.retry.RetryConfig;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** {@code rotate}: puts a host file's next secrets and TLS into force. It is safe to repeat. */
public final class Rotation {
  private static final long CHANGE_MILLIS = 10_000;
  private static final String REASON = "baton rotate";

  /** If this command dies, failovers come back by themselves. Each step renews it. */
  private static final long PAUSE_MILLIS = 30_000;

  /** For the leader to see the pause, and its last commands to land. */
  private static final long NOTICE_MILLIS = 300;

  private static final Retry UNTIL_CONNECTED =
      Retry.of(
          "receiver",
          RetryConfig.<Channel>custom()
              .maxAttempts(100)
              .waitDuration(Duration.ofMillis(50))
              .retryOnResult(channel -> !isReceiving(channel))
              .retryOnException(error -> false)
              .build());

  private final HostConfig config;
  private final ClusterStore store;
  private final Keyring keyring;
  private final Map<NodeName, Member> members;
  private final ClusterRecord record;
  private final @Nullable Secret next;
  private final List<NodeName> channels = new ArrayList<>();

  /** Makes every check, and changes nothing. */
  public Rotation(HostConfig config, ClusterStore store, Keyring keyring) {
    View view = store.read();
    this.config = config;
    this.store = store;
    this.keyring = keyring;
    this.members = view.members();
    this.record = requireQuiet(view);
    this.next = config.security().nextPassword();
    List<NodeName> behind = members.keySet().stream().filter(n -> !keyring.agrees(n)).toList();
    if (!behind.isEmpty()) {
      throw Failure.refused(
          "the daemons of "
              + Spelling.list(behind)
              + " did not start with the secrets of this file; copy them there, and restart those daemons");
    }
    members.keySet().forEach(this::examine);
  }

  private ClusterRecord requireQuiet(View view) {
    ClusterRecord now = Overview.requireRecord(config, view);
    if (now.operation() != null) {
      throw Failure.refused("an operation is under way; try again when it has ended");
    }
    return now;
  }

  private void examine(NodeName node) {
    if (next == null && config.security().mysql() == null) {
      return;
    }
    Channel channel = read(node).channel();
    if (next == null && (channel == null || Tls.protects(channel, config.security().mysql()))) {
      return;
    }
    if (record.leavesAlone(node)) {
      throw Failure.refused(node + " is in maintenance; end that first");
    }
    if (!node.equals(record.primary()) && channel != null && !channel.applying()) {
      throw Failure.refused(node + " is not applying; mend that first, as 'baton status' says");
    }
    if (channel != null) {
      channels.add(node);
    }
  }

  public List<String> plan() {
    List<String> steps = new ArrayList<>();
    if (!channels.isEmpty() || next != null) {
      steps.add("pause failovers for the few seconds that this takes");
    }
    if (next != null) {
      steps.add(
          "give '%s' and the replicas' logins the next password on %s"
              .formatted(config.user(), Spelling.list(members.keySet())));
    }
    if (!channels.isEmpty()) {
      steps.add("renew the channels of " + Spelling.list(channels) + ", one at a time");
    }
    steps.add(
        config.security().nextZookeeperSecret() == null
            ? "close the znodes to all but zookeeper.secret"
            : "open the znodes to zookeeper.next_secret too");
    return steps;
  }

  /** Gives what the operator has left to do, if anything. */
  public String apply(Consumer<String> progress) throws InterruptedException {
    if (!channels.isEmpty() || next != null) {
      Pause found = store.read().pause();
      boolean pauses =
          found == null
              || !found.holdsAt(System.currentTimeMillis() + PAUSE_MILLIS)
              || found.reason().equals(REASON);
      try {
        changeServers(progress, pauses);
      } finally {
        if (pauses && found != null && !found.reason().equals(REASON)) {
          store.pause(found);
        } else if (pauses) {
          store.resume();
        }
      }
    }
    keyring.relock();
    if (config.security().nextZookeeperSecret() != null) {
      return "now make the next secrets the present ones on every host, restart the daemons, and run 'baton rotate' again";
    }
    return next == null
        ? "the secrets and TLS settings of this file are in force"
        : "now make mysql.next_password the mysql.password of every host, and restart the daemons";
  }

  /** The leader must not start or stop a receiver meanwhile, nor take a stop for an operator's. */
  private void changeServers(Consumer<String> progress, boolean pauses)
      throws InterruptedException {
    Runnable hold =
        () -> {
          if (pauses) {
            store.pause(new Pause(REASON, System.currentTimeMillis() + PAUSE_MILLIS));
          }
        };
    hold.run();
    Thread.sleep(NOTICE_MILLIS);
    if (requireQuiet(store.read()).reign().term() != record.reign().term()) {
      throw Failure.refused("the primary changed meanwhile; try again");
    }
    Secret password = Objects.requireNonNullElse(next, config.password());
    if (next != null) {
      for (NodeName node : members.keySet()) {
        hold.run();
        change(node, session -> Credentials.change(session, password));
        progress.accept(node + " has the next password");
      }
    }
    for (NodeName node : channels) {
      hold.run();
      boolean received = isReceiving(read(node).channel());
      boolean idle = node.equals(record.primary());
      change(node, session -> Credentials.renewChannel(session, password, idle));
      if (received) {
        awaitReceiving(node);
      }
      progress.accept("the channel of " + node + " is renewed");
    }
  }

  /** The next replica is left alone until this one can acknowledge in its place. */
  private void awaitReceiving(NodeName node) {
    Channel channel = UNTIL_CONNECTED.executeSupplier(() -> read(node).channel());
    if (!isReceiving(channel)) {
      throw Failure.failed(
          node
              + " no longer receives"
              + (channel == null ? "" : " (" + channel.receiverFault() + ")")
              + "; its mysqld must be able to read mysql.tls_ca, if that is set. Mend it, and run 'baton rotate' again");
    }
  }

  private static boolean isReceiving(@Nullable Channel channel) {
    return channel != null && channel.receiver() == Channel.Receiver.RUNNING;
  }

  private Snapshot read(NodeName node) {
    return call(node, session -> Snapshots.read(session, false));
  }

  private void change(NodeName node, Line.Task task) {
    call(
        node,
        session -> {
          task.on(session);
          return node;
        });
  }

  private <T> T call(NodeName node, Line.Call<T> call) {
    Endpoint endpoint = Endpoint.of(config, Objects.requireNonNull(members.get(node)));
    try (Line line = new Line("rotate", endpoint)) {
      return line.call(CHANGE_MILLIS, call);
    } catch (SQLException error) {
      throw Failure.failed(Errors.explain(endpoint, error) + "; 'baton rotate' is safe to repeat");
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      throw Failure.failed("interrupted; 'baton rotate' is safe to repeat");
    }
  }
}
