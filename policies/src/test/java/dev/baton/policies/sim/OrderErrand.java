package dev.baton.policies.sim;

import dev.baton.policies.command.Answer;
import dev.baton.policies.command.Command;
import dev.baton.policies.command.Order;
import dev.baton.policies.observed.Channel;
import dev.baton.policies.observed.Snapshot;

/** An order on the locked connection, command by command. */
final class OrderErrand extends Errand {
  private static final long READ_MILLIS = 2_000;
  private static final long CHANGE_MILLIS = 5_000;

  private final Order order;
  private final long term;
  private final Snapshot judged;
  private Object session;
  private int next;
  private Long begunAt;
  private String refusal;
  private Snapshot snapshot;

  OrderErrand(Cluster cluster, Leader leader, Host target, Order order) {
    super(cluster, leader, target);
    this.order = order;
    this.term = leader.record.reign().term();
    this.judged = leader.observations.of(target.name).snapshot();
    this.session = leader.sessions[target.index];
    deadline = time.now + (order.changes() ? CHANGE_MILLIS : READ_MILLIS);
    if (order.changes() && order.commands().get(0) instanceof Command.MakeReadOnly command) {
      deadline = time.now + command.millis();
    }
  }

  @Override
  void fail(String why) {
    time.say(() -> "  " + target + " " + why);
    leader.sessions[target.index] = null;
    leader.observations.of(target.name).answered(Answer.unknown(why), time.now);
  }

  @Override
  boolean advance() {
    if (snapshot != null) {
      return abandoned || (returns() && answer());
    }
    if (!arrives()) {
      return false;
    }
    if (session == null) {
      return abandoned || (returns() && connect());
    }
    if (mysqld.lock != session) {
      return abandoned || (returns() && giveUp("lost its connection"));
    }
    if (next > 0 && begunAt == null && !abandoned && !returns()) {
      return false;
    }
    if (next < order.commands().size()) {
      return runNext();
    }
    snapshot = mysqld.snapshot(order.survey());
    return advance();
  }

  /** Killing the lock's last holder ends whatever it had under way. */
  private boolean connect() {
    if (!mysqld.up || mysqld.stopping) {
      return giveUp("refuses connections");
    }
    if (!leader.holdsEpoch()) {
      return giveUp("is not locked: the epoch is unproved");
    }
    mysqld.closing = mysqld.closing == mysqld.lock ? null : mysqld.closing;
    session = new Object();
    mysqld.lock = session;
    mysqld.rescuer = null;
    leader.sessions[target.index] = session;
    return advance();
  }

  private boolean answer() {
    Answer answer = refusal == null ? Answer.done(snapshot) : Answer.refused(snapshot, refusal);
    leader.observations.of(target.name).answered(answer, time.now);
    leader.wake();
    return true;
  }

  private boolean runNext() {
    Command command = order.commands().get(next);
    if (begunAt == null) {
      begunAt = time.now;
      cluster.commanded(target, command, abandoned);
    }
    if (!run(command)) {
      return false;
    }
    begunAt = null;
    next = refusal == null ? next + 1 : order.commands().size();
    cluster.stir();
    if (!abandoned || time.oneIn(2)) {
      proceed();
    }
    if (!(command instanceof Command.Drain)) {
      cluster.milestone(target + " " + command.getClass().getSimpleName());
    }
    return true;
  }

  /** False while the command blocks. */
  private boolean run(Command command) {
    Replication channel = mysqld.replication;
    if (command instanceof Command.Drain drain) {
      return mysqld.executed.gtids().contains(drain.gtids()) || skipsRest(drain.millis());
    } else if (command instanceof Command.MakeReadOnly readOnly) {
      return makeReadOnly(readOnly.millis());
    } else if (command instanceof Command.StopReceiver) {
      if (judged.receiver() != Channel.Receiver.STOPPED) {
        channel.stopReceiver();
      }
      channel.ackEnabled = false;
    } else if (command instanceof Command.StartApplier) {
      channel.startApplier();
    } else if (command instanceof Command.StopApplier) {
      channel.applying = false;
    } else if (command instanceof Command.Follow follow) {
      follow(channel, follow);
    } else if (command instanceof Command.SetSemiSync semiSync) {
      mysqld.setSemiSync(semiSync.waitCount());
    } else if (command instanceof Command.Fence) {
      mysqld.fence(session);
      if (!breaksOff()) {
        mysqld.setSemiSync(0);
      }
    } else if (command instanceof Command.Reclaim) {
      mysqld.rescuer = null;
    } else if (command instanceof Command.ForgetPosition) {
      channel.dropRelayLog();
    } else if (command instanceof Command.GoOnline) {
      mysqld.offline = false;
    } else if (command instanceof Command.Open) {
      open();
    } else if (command instanceof Command.LetIn letIn) {
      letIn.nodes().forEach(node -> mysqld.logins.add(node.login()));
    } else {
      String login = ((Command.ShutOut) command).node().login();
      mysqld.logins.remove(login);
      if (!breaksOff()) {
        mysqld.dumps.removeIf(dump -> dump.login.equals(login));
      }
    }
    return true;
  }

  /** A command of several statements that was given up may end after any of them. */
  private boolean breaksOff() {
    if (abandoned && time.oneIn(3)) {
      refusal = "broken off";
    }
    return refusal != null;
  }

  private boolean skipsRest(long millis) {
    boolean late = time.now - begunAt >= millis;
    next = late ? order.commands().size() : next;
    return late;
  }

  private boolean makeReadOnly(long millis) {
    if (!mysqld.readOnly && mysqld.closing == null) {
      mysqld.closing = session;
      mysqld.release();
    }
    if (!mysqld.readOnly && time.now - begunAt >= millis) {
      mysqld.closing = mysqld.closing == session ? null : mysqld.closing;
      refusal = "lock wait timeout";
    }
    return mysqld.readOnly || refusal != null;
  }

  private void open() {
    cluster.ledger.opened(mysqld, term);
    mysqld.offline &= breaksOff();
  }

  private void follow(Replication channel, Command.Follow follow) {
    Host source = cluster.host(follow.source().name());
    boolean changes = channel.source != source || !channel.login.equals(target.name.login());
    if (changes && !follow.dropRelayLog() && !channel.applying) {
      refusal = "its applier is down";
      return;
    }
    channel.stopReceiver();
    if (breaksOff()) {
      return;
    }
    if (follow.dropRelayLog()) {
      channel.applying = false;
      if (!judged.held().contains(mysqld.snapshot(false).received())) {
        refusal = "it has received more";
        return;
      }
      channel.dropRelayLog();
    }
    if (changes) {
      channel.pointAt(source, target.name.login());
    }
    channel.ackEnabled = follow.acks();
    if (!breaksOff()) {
      channel.startReceiver();
    }
  }
}
