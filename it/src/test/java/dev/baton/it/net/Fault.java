package dev.baton.it.net;

import dev.baton.agent.Failure;
import dev.baton.orchestrator.sandbox.Host;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** What the soak does to a cluster, and how often. */
enum Fault {
  PRIMARY_KILLED(4, Outcome.WRITES_RESUME, (lab, primary, replica) -> killServer(primary)),
  REPLICA_KILLED(3, Outcome.WRITES_RESUME, (lab, primary, replica) -> killServer(replica)),
  PRIMARY_DAEMON_KILLED(2, Outcome.WRITES_RESUME, (lab, primary, replica) -> killDaemon(primary)),
  REPLICA_DAEMON_KILLED(1, Outcome.WRITES_RESUME, (lab, primary, replica) -> killDaemon(replica)),
  LEADER_KILLED(
      3,
      Outcome.WRITES_RESUME,
      (lab, primary, replica) -> lab.baton().leader().filter(Fault::killDaemon).isPresent()),
  PRIMARY_HOST_LOST(3, Outcome.WRITES_RESUME, (lab, primary, replica) -> lose(lab, primary)),
  REPLICA_HOST_LOST(2, Outcome.WRITES_RESUME, (lab, primary, replica) -> lose(lab, replica)),
  PRIMARY_FROZEN(4, Outcome.WRITES_RESUME, (lab, primary, replica) -> lab.freezeServer(primary)),
  REPLICA_FROZEN(3, Outcome.WRITES_RESUME, (lab, primary, replica) -> lab.freezeServer(replica)),
  LEADER_FROZEN(
      3,
      Outcome.WRITES_RESUME,
      (lab, primary, replica) -> lab.baton().leader().filter(lab::freezeDaemon).isPresent()),
  PRIMARY_CUT_OFF(
      4,
      Outcome.WRITES_RESUME,
      (lab, primary, replica) -> done(() -> lab.network.isolate(primary))),
  REPLICA_CUT_OFF(
      3,
      Outcome.WRITES_RESUME,
      (lab, primary, replica) -> done(() -> lab.network.isolate(replica))),
  PRIMARY_CANNOT_SEND(
      2, Outcome.WRITES_RESUME, (lab, primary, replica) -> done(() -> lab.network.mute(primary))),
  PRIMARY_CANNOT_RECEIVE(
      2, Outcome.WRITES_RESUME, (lab, primary, replica) -> done(() -> lab.network.deafen(primary))),
  REPLICA_CANNOT_SEND(
      2, Outcome.WRITES_RESUME, (lab, primary, replica) -> done(() -> lab.network.mute(replica))),
  ONE_LINK_CUT(
      2,
      Outcome.WRITES_RESUME,
      (lab, primary, replica) -> done(() -> lab.network.cut(primary, replica))),
  PRIMARY_CUT_OFF_WITH_REPLICA(
      3,
      Outcome.MAY_WAIT,
      (lab, primary, replica) -> done(() -> lab.network.isolate(primary, replica))),
  ONLY_ACKER_LOST_WITH_PRIMARY(2, Outcome.MAY_WAIT, Fault::loseOnlyAcker),
  PRIMARY_DISK_FULL(2, Outcome.WRITES_RESUME, (lab, primary, replica) -> fill(lab.disk(primary))),
  REPLICA_DISK_FULL(1, Outcome.WRITES_RESUME, (lab, primary, replica) -> fill(lab.disk(replica))),
  PRIMARY_SHUT_DOWN(
      2, Outcome.MAY_WAIT, (lab, primary, replica) -> done(primary.mysqld()::shutDown)),
  REPLICA_SHUT_DOWN(
      2, Outcome.WRITES_RESUME, (lab, primary, replica) -> done(replica.mysqld()::shutDown)),
  ZOOKEEPER_FOLLOWER_KILLED(
      1, Outcome.WRITES_RESUME, (lab, primary, replica) -> lab.ensemble.kill(false)),
  ZOOKEEPER_LEADER_KILLED(
      2, Outcome.WRITES_RESUME, (lab, primary, replica) -> lab.ensemble.kill(true)),
  ZOOKEEPER_DOWN(2, Outcome.WRITES_RESUME, (lab, primary, replica) -> lab.ensemble.killMajority()),
  SWITCHOVER(6, Outcome.WRITES_RESUME, Fault::switchOver);

  /**
   * What must follow, with nothing mended, from this fault alone in a cluster with a spare replica.
   */
  enum Outcome {
    WRITES_RESUME,
    MAY_WAIT
  }

  private interface Blow {
    boolean strike(Lab lab, Host primary, Host replica);
  }

  private final int weight;
  private final Outcome outcome;

  @SuppressWarnings("ImmutableEnumChecker") // The lambdas hold no state.
  private final Blow blow;

  Fault(int weight, Outcome outcome, Blow blow) {
    this.weight = weight;
    this.outcome = outcome;
    this.blow = blow;
  }

  /**
   * A clean shutdown comes only to a whole cluster. It says OK to waiting commits, so the promise
   * assumes that nobody shuts down a primary that is cut off.
   */
  static Fault draw(Random random, boolean whole) {
    List<Fault> urn =
        Stream.of(values())
            .filter(fault -> whole || (fault != PRIMARY_SHUT_DOWN && fault != REPLICA_SHUT_DOWN))
            .flatMap(fault -> Collections.nCopies(fault.weight, fault).stream())
            .toList();
    return urn.get(random.nextInt(urn.size()));
  }

  Outcome outcome() {
    return outcome;
  }

  /** False if there was nothing left to break. */
  boolean strike(Lab lab, Host primary, Host replica) {
    return blow.strike(lab, primary, replica);
  }

  private static boolean done(Runnable action) {
    action.run();
    return true;
  }

  private static boolean killServer(Host host) {
    return host.mysqld().isRunning() && done(host.mysqld()::kill);
  }

  private static boolean killDaemon(Host host) {
    return host.daemonIsRunning() && done(host::killDaemon);
  }

  private static boolean lose(Lab lab, Host host) {
    return host.mysqld().isRunning() && done(() -> lab.lose(host));
  }

  private static boolean fill(BinlogDisk disk) {
    return !disk.isFull() && done(disk::fill);
  }

  private static boolean loseOnlyAcker(Lab lab, Host primary, Host acker) {
    if (!primary.mysqld().isRunning()) {
      return false;
    }
    lab.hosts().stream()
        .filter(other -> !other.equals(primary) && !other.equals(acker))
        .forEach(other -> lab.network.cut(primary, other));
    Lab.sleep(300);
    lab.lose(primary, acker);
    return true;
  }

  private static boolean switchOver(Lab lab, Host primary, Host replica) {
    try {
      return lab.baton().isConnected() && done(() -> lab.baton().askForSwitchover(replica));
    } catch (Failure noZooKeeper) {
      lab.note(primary + " stays: " + noZooKeeper.getMessage());
      return false;
    }
  }
}
