package dev.baton.orchestrator.leader;

import dev.baton.policies.command.Command;
import dev.baton.policies.observed.Channel;
import dev.baton.policies.observed.SemiSync;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.observed.Survey;
import dev.baton.policies.recorded.Durability;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.value.BinlogPosition;
import dev.baton.policies.value.GtidSet;
import dev.baton.policies.value.Incarnation;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A pretend server for the {@link Rehearsal}. It does at once whatever it is told. */
final class StandIn {
  private final Member member;
  private final Incarnation incarnation;
  private final GtidSet history;
  private boolean writable;
  private int waitCount;
  private boolean acks;
  private boolean receiving;
  private boolean applying;
  private @Nullable Member source;

  StandIn(Member member, String uuid, GtidSet history, boolean writable) {
    this.member = member;
    this.incarnation = new Incarnation(uuid, 1);
    this.history = history;
    this.writable = writable;
  }

  void obey(Command command) {
    if (command instanceof Command.Follow follow) {
      source = follow.source();
      acks = follow.acks();
      receiving = true;
    } else if (command instanceof Command.StopReceiver) {
      acks = false;
      receiving = false;
    } else if (command instanceof Command.StartApplier || command instanceof Command.StopApplier) {
      applying = command instanceof Command.StartApplier;
    } else if (command instanceof Command.SetSemiSync semiSync) {
      waitCount = semiSync.waitCount();
    } else if (command instanceof Command.Open || command instanceof Command.MakeReadOnly) {
      writable = command instanceof Command.Open;
    }
  }

  Snapshot snapshot(Set<String> logins) {
    BinlogPosition position = new BinlogPosition("binlog.000001", 4);
    Channel channel =
        source == null
            ? null
            : new Channel(
                source.host(),
                source.port(),
                member.name().login(),
                true,
                receiving ? Channel.Receiver.RUNNING : Channel.Receiver.STOPPED,
                applying,
                new Channel.Fault(2013, false, ""),
                null,
                history,
                position,
                position,
                0L,
                0,
                Map.of());
    return new Snapshot(
        incarnation,
        804,
        !writable,
        writable,
        false,
        Durability.HOST_CRASH,
        false,
        1,
        0,
        history,
        GtidSet.EMPTY,
        new SemiSync(waitCount > 0, true, waitCount, acks, acks),
        channel,
        new Survey(logins, List.of(), 0, List.of(), List.of(), List.of(), Map.of(1L, 1L)),
        null);
  }
}
