package dev.baton.orchestrator;

import dev.baton.agent.Failure;
import dev.baton.agent.StateDirectory;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.config.Secret;
import dev.baton.agent.mysql.Endpoint;
import dev.baton.agent.mysql.Errors;
import dev.baton.agent.mysql.Installer;
import dev.baton.agent.mysql.Line;
import dev.baton.agent.mysql.Session;
import dev.baton.agent.mysql.Snapshots;
import dev.baton.agent.store.ClusterStore;
import dev.baton.policies.observed.Snapshot;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.value.NodeName;
import io.github.resilience4j.retry.Retry;
import io.github.resilience4j.retry.RetryConfig;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/** {@code init}: brings one running server into a cluster. Every check precedes every change. */
public final class Adoption implements AutoCloseable {
  private static final long READ_MILLIS = 5_000;
  private static final long CHANGE_MILLIS = 60_000;

  private static final Retry UNTIL_REPLICATED =
      Retry.of(
          "accounts",
          RetryConfig.<Installer.Findings>custom()
              .maxAttempts(100)
              .waitDuration(Duration.ofMillis(200))
              .retryOnResult(found -> found.receiving() && !found.installed())
              .retryOnException(error -> false)
              .build());

  private static final Retry WHILE_RECORD_CHANGES =
      Retry.of(
          "adoption",
          RetryConfig.<Boolean>custom()
              .maxAttempts(5)
              .waitDuration(Duration.ofMillis(100))
              .retryOnResult(written -> !written)
              .retryOnException(error -> false)
              .build());

  private static final Retry WHILE_REFUSED =
      Retry.of(
          "admission",
          RetryConfig.custom()
              .maxAttempts(4)
              .waitDuration(Duration.ofMillis(150))
              .retryOnException(
                  error -> error instanceof Failure failure && failure.status() == Failure.REFUSED)
              .build());

  private final HostConfig config;
  private final ClusterStore store;
  private final Line admin;

  private final Installer.Findings found;
  private final boolean founds;
  private final long plannedIn;
  private final Member member;

  public Adoption(HostConfig config, ClusterStore store, String adminUser, Secret adminPassword)
      throws InterruptedException {
    this.config = config;
    this.store = store;
    this.admin = new Line("admin", Endpoint.local(config, adminUser, adminPassword));
    List<String> obstacles = examine().obstacles();
    if (!obstacles.isEmpty()) {
      throw Failure.refused("cannot manage " + config.node() + ": " + String.join("; ", obstacles));
    }
    Admission admission = new Admission(config, store);
    Installer.Findings server = examine();
    admission.checkIdentity(server);
    this.founds = judge(admission);
    this.plannedIn = admission.recordedTerm();
    NodeName primary =
        founds ? config.node() : Objects.requireNonNull(admission.view().record()).primary();
    boolean replica = !primary.equals(config.node());
    NodeName upstream = replica ? admission.upstream(server, primary) : null;
    this.found = replica ? awaitAccounts() : server;
    this.member = describe(config, upstream);
    checkAddress();
  }

  /** The host as its file describes it, cascaded as it was found unless the file says otherwise. */
  static Member describe(HostConfig config, @Nullable NodeName foundUpstream) {
    Member own = config.member();
    NodeName upstream = own.upstream() != null ? own.upstream() : foundUpstream;
    return new Member(
        own.name(),
        own.host(),
        own.port(),
        own.zone(),
        own.priority(),
        own.neverPromote(),
        upstream);
  }

  private Installer.Findings examine() throws InterruptedException {
    try {
      return admin.call(
          READ_MILLIS, session -> Installer.examine(session, config.user(), config.optionFile()));
    } catch (SQLException error) {
      if (Errors.isDenied(error)) {
        throw AdminLogin.denied(admin.endpoint());
      }
      throw Failure.failed(Errors.explain(admin.endpoint(), error));
    }
  }

  /** Under load a replica holds commits for a moment before the primary shows them. */
  private boolean judge(Admission admission) throws InterruptedException {
    return repeat(WHILE_REFUSED, () -> admission.founds(examine()));
  }

  private Installer.Findings awaitAccounts() throws InterruptedException {
    Installer.Findings latest = repeat(UNTIL_REPLICATED, this::examine);
    if (!latest.installed()) {
      throw Failure.refused(
          "Baton's account and schema have not reached "
              + config.node()
              + "; let it catch up with the primary, and let its filters pass the schemas baton and"
              + " mysql");
    }
    return latest;
  }

  private static <T> T repeat(Retry retry, Callable<T> attempt) throws InterruptedException {
    try {
      return retry.executeCallable(attempt);
    } catch (InterruptedException | RuntimeException error) {
      throw error;
    } catch (Exception impossible) {
      throw new IllegalStateException(impossible);
    }
  }

  /** The other hosts will use mysql.host and Baton's account, whatever the administrator used. */
  private void checkAddress() throws InterruptedException {
    try (Line line = new Line("check", Endpoint.of(config, member))) {
      try {
        if (!line.call(READ_MILLIS, Session::incarnation).uuid().equals(found.uuid())) {
          throw Failure.usage(
              "mysql.host and mysql.socket lead to different servers; correct one of them");
        }
      } catch (SQLException error) {
        if (!Errors.isDenied(error) || found.hasAccount()) {
          throw Errors.failure(line.endpoint(), error);
        }
      }
    }
  }

  public List<String> plan() {
    List<String> steps = new ArrayList<>();
    if (!found.installed()) {
      steps.add("create the schema baton and the account '" + config.user() + "', which replicate");
    }
    steps.add("load the semi-sync plugins, if they are not loaded");
    steps.add(
        "make " + config.node() + " boot read-only with replication stopped, for Baton to start");
    NodeName upstream = member.upstream();
    steps.add(
        founds
            ? "record " + config.node() + " as the primary of " + config.cluster()
            : "record "
                + config.node()
                + " as a member of "
                + config.cluster()
                + (upstream == null ? "" : ", cascaded from " + upstream));
    return steps;
  }

  public void apply() throws InterruptedException {
    StateDirectory state = new StateDirectory(config);
    state.create();
    try (Line own = new Line("check", Endpoint.of(config, member))) {
      if (!found.installed()) {
        admin.run(
            CHANGE_MILLIS,
            session -> Installer.createAccounts(session, config.user(), config.password()));
      }
      admin.run(
          CHANGE_MILLIS,
          session -> Installer.prepareServer(session, config.user(), config.optionFile()));
      if (!read(own).uuid().equals(found.uuid())) {
        throw Failure.usage(
            "mysql.host and mysql.socket lead to different servers; correct one of them");
      }
      store.join(member);
      if (founds && !repeat(WHILE_RECORD_CHANGES, () -> recordAsPrimary(own))) {
        throw Failure.failed("the record of " + config.cluster() + " keeps changing; try again");
      }
    } catch (SQLException error) {
      throw halfDone(error);
    }
  }

  private Snapshot read(Line own) throws InterruptedException {
    try {
      return own.call(READ_MILLIS, session -> Snapshots.read(session, false));
    } catch (SQLException error) {
      throw halfDone(error);
    }
  }

  private Failure halfDone(SQLException error) {
    return Failure.failed(
        Errors.explain(admin.endpoint(), error) + "; 'baton init' is safe to repeat");
  }

  /** Judged anew: a running leader goes on writing the record while the operator reads the plan. */
  private boolean recordAsPrimary(Line own) throws InterruptedException {
    Admission admission = new Admission(config, store);
    // The operator agreed to end that term, and not one that has since acknowledged writes.
    if (admission.recordedTerm() != plannedIn || !judge(admission)) {
      throw Failure.refused(
          config.cluster() + " has changed since the plan was made; run 'baton init' again");
    }
    Snapshot snapshot = read(own);
    long operations = store.historyIds().stream().findFirst().orElse(0L);
    ClusterRecord record =
        ClusterRecord.adopt(config.node(), snapshot, admission.nextTerm(examine()), operations);
    ClusterRecord earlier = admission.view().record();
    return store.adopt(earlier == null ? record : record.succeeding(earlier), admission.view());
  }

  @Override
  public void close() {
    admin.close();
  }
}
