package dev.baton.agent;

import dev.baton.agent.config.HostConfig;
import dev.baton.agent.config.Traffic;
import dev.baton.agent.store.ClusterStore;
import dev.baton.agent.store.Mirror;
import dev.baton.agent.store.View;
import dev.baton.agent.store.Zoo;
import dev.baton.policies.host.AddressClaim;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.RecordMark;
import dev.baton.policies.value.NodeName;
import java.io.IOException;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Holds, announces and gives up the virtual IP, as the record says. A stopped daemon leaves it. */
final class AddressKeeper {
  private static final Logger LOG = LoggerFactory.getLogger(AddressKeeper.class);
  private static final long TICK_MILLIS = 1_000;

  /**
   * The successor announces first. A packet that met neither host would be sent again only after
   * 200 ms, or a second for a new connection; meanwhile this server is read-only.
   */
  private static final long OVERLAP_MILLIS = 250;

  /** A broadcast can be lost, and the old holder may answer for the address during the overlap. */
  private static final long ANNOUNCE_MILLIS = 5_000;

  private final NodeName self;
  private final VirtualIp address;
  private final Zoo zoo;
  private final Mirror mirror;
  private final LocalServer server;
  private final Supplier<RecordMark> seen;
  private final Signal changed = new Signal();
  private volatile @Nullable String problem;
  private boolean rehearsed;
  private long heldTerm;
  private long heldSince;
  private long announcedAt;
  private @Nullable Process announcement;
  private @Nullable String announcementFailure;

  AddressKeeper(
      HostConfig config,
      Traffic.Address address,
      Zoo zoo,
      Mirror mirror,
      LocalServer server,
      Supplier<RecordMark> seen) {
    this.self = config.node();
    this.address = new VirtualIp(address);
    this.zoo = zoo;
    this.mirror = mirror;
    this.server = server;
    this.seen = seen;
    mirror.onRecordChange(changed::raise);
  }

  @Nullable String problem() {
    return problem;
  }

  void round() throws InterruptedException {
    boolean due = !changed.await(TICK_MILLIS);
    String before = problem;
    try {
      AddressClaim claim = claim();
      if (claim == AddressClaim.HOLD) {
        hold();
      } else if (claim == AddressClaim.GIVE_UP && (due || heldSince != 0)) {
        giveUp();
      }
      if (due && !rehearsed) {
        address.rehearse();
        rehearsed = true;
      }
      problem = due ? null : before;
    } catch (IOException error) {
      problem =
          "cannot manage the virtual IP " + address.address() + ": " + Failure.rootCause(error);
      if (before == null) {
        LOG.warn("{}", problem);
      }
    }
  }

  private AddressClaim claim() {
    RecordMark latest = seen.get();
    View view = mirror.view();
    ClusterRecord record = view.record();
    return record == null
        ? AddressClaim.LEAVE_AS_IT_IS
        : AddressClaim.of(
            self,
            server.reading().snapshot(),
            server.ending() != null,
            record,
            latest,
            zoo.isConnected(),
            view.isPaused());
  }

  private void hold() throws IOException, InterruptedException {
    View view = mirror.view();
    ClusterRecord record = Objects.requireNonNull(view.record());
    long term = record.reign().term();
    String device = address.holder();
    boolean takes = device == null || term != heldTerm;
    // A promotion that this host hears of for the first time is news, and clients are waiting.
    boolean news = term > heldTerm && record.operation() != null && record.primary().equals(self);
    if ((takes || mustRepeat(view)) && (news || isConfirmed(term))) {
      if (device == null) {
        device = address.device();
        address.add(device);
      }
      announce(device);
      if (takes) {
        heldTerm = term;
        heldSince = Threads.uptime();
        LOG.info("holding {} on {}", address.address(), device);
      }
    }
    if (announcementFailure != null) {
      throw new IOException(announcementFailure);
    }
  }

  /** A host whose daemon is down may have the address still. */
  private boolean mustRepeat(View view) {
    long now = Threads.uptime();
    return now - announcedAt >= TICK_MILLIS
        && (now - heldSince < ANNOUNCE_MILLIS
            || announcementFailure != null
            || !view.contenders().containsAll(view.members().keySet()));
  }

  /** Just after a lost connection or a freeze, the mirror may still name a replaced primary. */
  private boolean isConfirmed(long term) {
    try {
      return new ClusterStore(zoo)
          .latestRecord()
          .filter(latest -> latest.reign().term() == term && latest.primary().equals(self))
          .isPresent();
    } catch (Failure noStore) {
      return false;
    }
  }

  /** Learns how the last announcement ended only now, so that no round waits for one. */
  private void announce(String device) throws IOException, InterruptedException {
    Process last = announcement;
    announcedAt = Threads.uptime();
    announcement = address.announce(device);
    announcementFailure = null;
    if (last != null && !last.isAlive()) {
      try {
        VirtualIp.await(last, "arping");
      } catch (IOException error) {
        announcementFailure = error.getMessage();
      }
    }
  }

  private void giveUp() throws IOException, InterruptedException {
    String device = address.holder();
    if (device != null) {
      Thread.sleep(OVERLAP_MILLIS);
      if (claim() != AddressClaim.GIVE_UP) {
        return;
      }
      address.remove(device);
      LOG.info("gave up {}", address.address());
    }
    heldSince = 0;
  }
}
