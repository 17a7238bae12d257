package dev.baton.agent;

import dev.baton.agent.config.HostConfig;
import dev.baton.agent.mysql.Endpoint;
import dev.baton.agent.mysql.Errors;
import dev.baton.agent.mysql.Line;
import dev.baton.agent.mysql.VitalSigns;
import dev.baton.agent.store.Mirror;
import dev.baton.agent.store.Zoo;
import dev.baton.policies.host.Serving;
import dev.baton.policies.observed.Vitals;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.value.NodeName;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Answers load balancers. Each check reads the server anew, so a fence counts at once. */
public final class RoleChecks implements AutoCloseable {
  private static final long READ_MILLIS = 1_000;

  /** The answer, with its reason in a line. */
  public record Verdict(boolean passed, String text) {}

  private interface Rule {
    @Nullable String objection(NodeName self, ClusterRecord record, Vitals server);
  }

  private final NodeName self;
  private final Agent agent;
  private final Mirror mirror;
  private final Line line;
  private final Confirmation confirmation;
  private final Thread confirming;

  public RoleChecks(HostConfig config, Zoo zoo, Mirror mirror, Agent agent) {
    this.self = config.node();
    this.agent = agent;
    this.mirror = mirror;
    this.line = new Line("check", Endpoint.of(config, config.member()));
    this.confirmation = new Confirmation(config, zoo, mirror, agent::seen);
    this.confirming = Threads.repeat("confirmation", confirmation::round);
  }

  public Verdict primary() throws InterruptedException {
    return check(false, Serving::objectionToWrites, "takes writes");
  }

  /** Any lag passes if {@code lagMillis} is null. */
  public Verdict replica(@Nullable Long lagMillis) throws InterruptedException {
    Verdict verdict = check(true, Serving::objectionToReads, "takes reads");
    return verdict.passed() && lagMillis != null
        ? verdict(Serving.objectionToLag(agent.lagBound(), lagMillis), "takes reads")
        : verdict;
  }

  /** Passes in whichever role the server has. */
  public Verdict health() throws InterruptedException {
    return mirror.view().namesAsPrimary(self) ? primary() : replica(null);
  }

  private Verdict check(boolean withChannel, Rule rule, String otherwise)
      throws InterruptedException {
    try {
      // The server first: the record's trust must not run out while the server is slow to answer.
      Vitals server = line.call(READ_MILLIS, session -> VitalSigns.read(session, withChannel));
      ClusterRecord record = confirmation.record();
      return verdict(
          record == null
              ? "cannot confirm its role with ZooKeeper or the other members"
              : rule.objection(self, record, server),
          otherwise);
    } catch (SQLException error) {
      // Anybody may ask, so the details stay in 'baton status'.
      return verdict(Errors.isFromServer(error) ? "cannot be read" : "does not answer", otherwise);
    }
  }

  private Verdict verdict(@Nullable String objection, String otherwise) {
    return new Verdict(objection == null, self + " " + (objection == null ? otherwise : objection));
  }

  @Override
  public void close() {
    confirming.interrupt();
    confirmation.close();
    line.close();
  }
}
