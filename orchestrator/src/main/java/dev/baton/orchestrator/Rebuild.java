package dev.baton.orchestrator;

import dev.baton.agent.Failure;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.mysql.Clones;
import dev.baton.agent.mysql.Endpoint;
import dev.baton.agent.mysql.Glances;
import dev.baton.agent.mysql.Installer;
import dev.baton.agent.mysql.Table;
import dev.baton.agent.store.ClusterStore;
import dev.baton.policies.leader.NodeChanges;
import dev.baton.policies.leader.World;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.Marks;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.recorded.NodeChange.Action;
import dev.baton.policies.value.Incarnation;
import dev.baton.policies.value.NodeName;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** {@code node rebuild}: replaces a member's data with a clone, or seeds a new member with one. */
public final class Rebuild implements AutoCloseable {
  private static final long READ_MILLIS = 10_000;
  private static final long CHANGE_MILLIS = 120_000;

  private final HostConfig config;
  private final ClusterStore store;
  private final Nodes nodes;
  private final World world;
  private final Member member;
  private final @Nullable Endpoint admin;
  private final Remote server;
  private final Member donor;
  private final @Nullable Leftovers leftovers;
  private final @Nullable Long begunAfter;

  /**
   * Makes every check, and changes nothing.
   *
   * @param admin logs in to this host's server if that is no member yet
   * @param discard what cannot be saved as salvage may go
   */
  public Rebuild(
      HostConfig config,
      ClusterStore store,
      NodeName node,
      @Nullable NodeName from,
      @Nullable Endpoint admin,
      boolean discard)
      throws InterruptedException {
    this.config = config;
    this.store = store;
    this.nodes = new Nodes(config, store);
    boolean seeds = node.equals(config.node()) && !store.read().members().containsKey(node);
    this.world = seeds ? Overview.read(config, store).world() : nodes.check(node, Action.REBUILD);
    if (seeds && admin == null) {
      throw Failure.usage(node + " is no member yet; to seed it, add --admin-user");
    }
    this.admin = seeds ? admin : null;
    this.member = seeds ? config.member() : world.member(node);
    this.server = new Remote(this.admin != null ? this.admin : Endpoint.of(config, member));
    int series = server.call(READ_MILLIS, Glances::read).series();
    if (series < 800) {
      throw Failure.refused(
          node
              + " runs MySQL 5.7, which cannot clone; "
              + (seeds ? "" : "run 'baton node maintenance " + node + " on', ")
              + "restore a copy of another member there with XtraBackup or the like, start its replication, and run 'baton init' there"
              + (seeds ? "" : " and then 'baton node maintenance " + node + " off'"));
    }
    Clones.State state = server.call(READ_MILLIS, Clones::read);
    if (seeds) {
      requireBlank();
    } else if (!state.hasPlugin() || !state.bootsClosed()) {
      throw Failure.refused(
          node
              + (state.hasPlugin()
                  ? " would not come back read-only"
                  : " has no clone plugin loaded")
              + "; run 'baton init' there first");
    }
    this.begunAfter = interrupted(state);
    this.donor = chooseDonor(from, series);
    this.leftovers =
        seeds || begunAfter != null ? null : new Leftovers(config, store, world, node, discard);
  }

  /** A server with tables may be anybody's, and the wrong mysql.host would erase it. */
  private void requireBlank() throws InterruptedException {
    Installer.Findings found =
        server.call(
            READ_MILLIS, session -> Installer.examine(session, config.user(), config.optionFile()));
    if (!found.obstacles().isEmpty()) {
      throw Failure.refused(
          "cannot manage " + member.name() + ": " + String.join("; ", found.obstacles()));
    }
    new Admission(config, store).checkIdentity(found);
    int tables = server.call(CHANGE_MILLIS, Table::all).size();
    if (tables > 0) {
      throw Failure.refused(
          member.name()
              + " is no member and is not empty ("
              + tables
              + " tables); if it is a copy of the cluster run 'baton init', and if not drop its schemas first");
    }
  }

  /** If an earlier command has left a clone under way or complete, a moment before it began. */
  private @Nullable Long interrupted(Clones.State state) {
    Marks marks = world.record().marks(member.name());
    Incarnation run = marks.leave() == null ? null : marks.leave().from();
    Clones.Clone last = state.last();
    return marks.isFor(Marks.Purpose.REBUILD)
            && run != null
            && last != null
            && last.failure() == null
            && last.beganAt() > run.startedAt()
        ? Long.valueOf(run.startedAt())
        : null;
  }

  /**
   * A replica if one will do, since a clone loads its donor; best, one that no commit waits for.
   */
  private Member chooseDonor(@Nullable NodeName from, int series) {
    List<NodeName> choices = new ArrayList<>(world.replicas());
    choices.remove(member.name());
    choices.sort(Comparator.comparing(world.quorum()::wants));
    choices.add(world.primary());
    if (from != null) {
      Nodes.requireMember(world, from);
      if (from.equals(member.name())) {
        throw Failure.usage("--from names " + from + " itself");
      }
      choices = List.of(from);
    }
    List<String> objections = new ArrayList<>();
    for (NodeName choice : choices) {
      String objection = objection(choice, series);
      if (objection == null) {
        return world.member(choice);
      }
      objections.add(choice + " " + objection);
    }
    throw Failure.refused(
        "there is no donor for " + member.name() + ": " + String.join("; ", objections));
  }

  private @Nullable String objection(NodeName choice, int series) {
    String unfit = NodeChanges.unfitToDonate(world, choice);
    if (unfit != null) {
      return unfit;
    }
    if (Objects.requireNonNull(world.snapshot(choice)).series() != series) {
      return "runs another version of MySQL";
    }
    try (Remote other = new Remote(Endpoint.of(config, world.member(choice)))) {
      return other.call(READ_MILLIS, Clones::read).hasPlugin()
          ? null
          : "has no clone plugin loaded ('baton init' there loads it)";
    }
  }

  public World world() {
    return world;
  }

  public List<String> plan() {
    NodeName node = member.name();
    List<String> steps = new ArrayList<>();
    if (begunAfter != null) {
      return List.of("finish the clone that " + node + " has begun, and attach it as a replica");
    }
    if (leftovers != null) {
      steps.addAll(leftovers.plan());
    }
    steps.add(
        "ERASE the data of "
            + node
            + " ("
            + member.address()
            + "), and clone "
            + donor.name()
            + (donor.name().equals(world.primary()) ? ", the primary," : "")
            + " in its place");
    steps.add("let mysqld restart, read-only; if nothing supervises it, wait for you to start it");
    steps.add("attach " + node + " as a replica");
    return steps;
  }

  public void apply(Duration patience, Consumer<String> progress) throws InterruptedException {
    NodeName node = member.name();
    if (admin != null) {
      server.run(CHANGE_MILLIS, Clones::prepareBlank);
    } else if (begunAfter == null || !isOurs(world.record())) {
      nodes.takeOut(node, Action.REBUILD);
    }
    try (Cloning cloning = new Cloning(config, member, admin, patience, progress)) {
      if (begunAfter != null) {
        cloning.finish(begunAfter);
      } else {
        requireUnchanged();
        server.run(CHANGE_MILLIS, Clones::standStill);
        if (leftovers != null) {
          leftovers.save(server, progress);
        }
        requireUnchanged();
        progress.accept("cloning " + donor.name());
        cloning.run(Endpoint.of(config, donor));
      }
      try (Remote cloned = new Remote(Endpoint.of(config, member))) {
        cloned.run(CHANGE_MILLIS, Clones::forgetPosition);
      }
    } catch (Failure failure) {
      throw Failure.failed(
          failure.getMessage()
              + "; "
              + (admin != null
                  ? "run this again, or 'baton init' if the clone is complete"
                  : node
                      + " stays out of service: run this again, or call it off with 'baton node maintenance "
                      + node
                      + " off'"));
    }
    if (admin != null) {
      adopt(admin);
      // Else the donor's channel, which comes stopped, would pass for an operator's doing.
      nodes.takeOut(node, Action.REBUILD);
    }
    nodes.ask(node, Action.REBUILT);
  }

  private boolean isOurs(ClusterRecord record) {
    return record.leavesAlone(member.name())
        && record.marks(member.name()).isFor(Marks.Purpose.REBUILD);
  }

  /** The plan may have waited at its question, and saving can take an hour. */
  private void requireUnchanged() {
    ClusterRecord now = Overview.requireRecord(config, store.read());
    if (now.reign().term() != world.reign().term() || (admin == null && !isOurs(now))) {
      throw Failure.failed(
          "the cluster has changed since the plan was made, so nothing was erased");
    }
  }

  private void adopt(Endpoint login) throws InterruptedException {
    try (Adoption adoption = new Adoption(config, store, login.user(), login.password())) {
      adoption.apply();
    } catch (Failure failure) {
      throw Failure.failed(
          member.name()
              + " is cloned, and now has the accounts of "
              + donor.name()
              + "; finish with 'baton init' ("
              + failure.getMessage()
              + ")");
    }
  }

  @Override
  public void close() {
    server.close();
  }
}
