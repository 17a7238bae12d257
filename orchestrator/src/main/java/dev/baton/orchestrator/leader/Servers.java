package dev.baton.orchestrator.leader;

import dev.baton.agent.Failure;
import dev.baton.agent.Signal;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.mysql.Endpoint;
import dev.baton.agent.mysql.LockedLine;
import dev.baton.agent.mysql.WriteLine;
import dev.baton.agent.store.Mandate;
import dev.baton.policies.command.Answer;
import dev.baton.policies.command.Order;
import dev.baton.policies.command.Write;
import dev.baton.policies.leader.Atlas;
import dev.baton.policies.leader.Decision;
import dev.baton.policies.leader.World;
import dev.baton.policies.observed.Observation;
import dev.baton.policies.observed.Observations;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.observed.Writer;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Spelling;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One leadership's connections. Orders run in parallel; answers come back to the leader's thread.
 */
final class Servers implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Servers.class);

  private record Link(Member member, LockedLine commands, WriteLine writes) {
    void close() {
      commands.close();
      writes.close();
    }
  }

  private final HostConfig config;
  private final Supplier<ClusterRecord> record;
  private final Runnable proveEpoch;
  private final Signal wake;
  private final LongSupplier clock;
  private final Map<NodeName, Link> links = new HashMap<>();
  private final Observations observations = new Observations();
  private final Queue<Runnable> arrivals = new ConcurrentLinkedQueue<>();

  Servers(HostConfig config, Mandate mandate, Signal wake, LongSupplier clock) {
    this.config = config;
    this.record = mandate::record;
    this.proveEpoch = mandate::prove;
    this.wake = wake;
    this.clock = clock;
  }

  /** Everything learnt so far. */
  Observations collect() {
    for (Runnable arrival = arrivals.poll(); arrival != null; arrival = arrivals.poll()) {
      arrival.run();
    }
    return observations;
  }

  void send(World world, Decision.Act act) {
    long revision = world.record().revision();
    Map<NodeName, Member> members = world.members();
    act.orders()
        .forEach(
            (node, order) -> {
              observations.of(node).sent(order, revision, world.now());
              Future<?> unused =
                  link(world.member(node))
                      .commands()
                      .send(order)
                      .thenAccept(
                          answer ->
                              arrive(
                                  now ->
                                      answered(
                                          node,
                                          order,
                                          Atlas.chart(record.get(), members, node, answer),
                                          now)));
            });
    Write write = act.write();
    if (write != null) {
      Writer writer = observations.writer(world.primary());
      writer.sent(write, revision);
      Future<?> unused =
          link(world.member(world.primary()))
              .writes()
              .send(write)
              .whenComplete(
                  (after, error) -> arrive(now -> written(world, writer, after, error, now)));
    }
  }

  private void arrive(LongConsumer note) {
    long now = clock.getAsLong();
    arrivals.add(() -> note.accept(now));
    wake.raise();
  }

  private void answered(NodeName node, Order order, Answer answer, long now) {
    Observation seen = observations.of(node);
    String failure = answer.failure();
    if (failure != null && (seen.failure() == null || order.changes()) && seen.failures() < 3) {
      LOG.warn("{}: {}{}", node, order.changes() ? names(order) + ": " : "", failure);
    }
    seen.answered(answer, now);
    if (order.changes() && LOG.isDebugEnabled()) {
      LOG.debug("{}: {} took {} ms", node, names(order), now - seen.askedAt());
    }
  }

  private static String names(Order order) {
    return Spelling.list(
        order.commands().stream().map(command -> command.getClass().getSimpleName()).toList());
  }

  private static void written(
      World world, Writer writer, @Nullable Snapshot after, @Nullable Throwable error, long now) {
    Answer answer =
        after == null
            ? Answer.unknown(Failure.rootCause(Objects.requireNonNull(error)))
            : Atlas.chart(world.record(), world.members(), world.primary(), Answer.done(after));
    if (answer.snapshot() != null) {
      writer.committed(answer.snapshot().executed(), now);
    } else {
      String why = String.valueOf(answer.failure());
      LOG.warn("a write on the primary failed: {}", why);
      writer.failed(why, now);
    }
  }

  private Link link(Member member) {
    Link link = links.get(member.name());
    if (link == null || !link.member().address().equals(member.address())) {
      if (link != null) {
        link.close();
      }
      Endpoint endpoint = Endpoint.of(config, member);
      link = new Link(member, new LockedLine(endpoint, proveEpoch), new WriteLine(endpoint));
      links.put(member.name(), link);
    }
    return link;
  }

  @Override
  public void close() {
    links.values().forEach(Link::close);
  }
}
