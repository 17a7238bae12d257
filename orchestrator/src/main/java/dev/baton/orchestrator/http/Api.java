package dev.baton.orchestrator.http;

import com.sun.net.httpserver.HttpExchange;
import dev.baton.agent.Failure;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.store.ClusterStore;
import dev.baton.orchestrator.Errand;
import dev.baton.orchestrator.History;
import dev.baton.orchestrator.Overview;
import dev.baton.orchestrator.PastOperation;
import dev.baton.orchestrator.Promotions;
import dev.baton.orchestrator.Status;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.Operation;
import dev.baton.policies.recorded.Request;
import dev.baton.policies.recorded.Setting;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Spelling;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** {@code /api/v1}: the commands' own code, with JSON in place of options and text. */
final class Api {
  static final String ROOT = "/api/v1/";

  private static final Logger LOG = LoggerFactory.getLogger(Api.class);
  private static final Map<String, Setting> OVERRIDES =
      Map.of("policy", Setting.POLICY, "max_lag", Setting.MAX_LAG, "max_pause", Setting.MAX_PAUSE);

  /** Sent back with a request, {@code term} makes it void once the primary has changed. */
  record Plan(List<String> plan, NodeName candidate, long term) {}

  /** The operation under way. */
  record Running(
      long id,
      String kind,
      NodeName from,
      @Nullable NodeName to,
      long durationMs,
      List<PastOperation.Step> steps) {}

  /** {@code now} is the clock of the samples, which a browser's need not agree with. */
  record Lag(long now, List<LagLog.Sample> samples) {}

  private final HostConfig config;
  private final ClusterStore store;
  private final LagLog lag;

  Api(HostConfig config, ClusterStore store, LagLog lag) {
    this.config = config;
    this.store = store;
    this.lag = lag;
  }

  /** {@code name} is the path below the root. */
  Reply answer(String name, HttpExchange request) throws InterruptedException {
    String method = name.equals("switchover") || name.equals("failover") ? "POST" : "GET";
    if (!request.getRequestMethod().replace("HEAD", "GET").equals(method)) {
      return Reply.error(405, "use " + method).with("Allow", method);
    }
    String query = request.getRequestURI().getQuery();
    if (query != null && !name.equals("history")) {
      // Above all, ?dry_run=true must not be passed over.
      throw Failure.usage(name + " takes no parameters in its address");
    }
    return Reply.json(
        200,
        switch (name) {
          case "status" -> Status.of(config.cluster(), Overview.read(config, store));
          case "operation" -> Collections.singletonMap("operation", running());
          case "lag" -> new Lag(System.currentTimeMillis(), lag.samples());
          case "history" -> History.latest(store, limit(query));
          case "switchover" -> promote(Request.Kind.SWITCHOVER, request, "max_lag", "max_pause");
          case "failover" -> promote(Request.Kind.FAILOVER, request, "accept_loss");
          default -> past(name);
        });
  }

  private static long limit(@Nullable String query) {
    if (query != null && !query.matches("limit=\\d{1,9}")) {
      throw Failure.usage("the only parameter is limit, as in history?limit=20");
    }
    return query == null ? Long.MAX_VALUE : Long.parseLong(query.substring("limit=".length()));
  }

  private PastOperation past(String name) {
    if (!name.matches("history/\\d{1,18}")) {
      throw new Rejection(
          404, "no such path; there are status, operation, lag, history, switchover and failover");
    }
    try {
      return History.find(store, Long.parseLong(name.substring("history/".length())));
    } catch (Failure failure) {
      throw failure.status() == Failure.USAGE
          ? new Rejection(404, String.valueOf(failure.getMessage()))
          : failure;
    }
  }

  private @Nullable Running running() {
    Operation operation = store.latestRecord().map(ClusterRecord::operation).orElse(null);
    if (operation == null) {
      return null;
    }
    long began = operation.steps().get(0).at();
    Operation.Plan plan = operation.plan();
    return new Running(
        operation.intent().id(),
        Spelling.of(operation.request().kind()),
        operation.intent().from(),
        plan == null ? null : plan.candidate(),
        Math.max(System.currentTimeMillis(), operation.step().at()) - began,
        operation.steps().stream()
            .map(
                step ->
                    new PastOperation.Step(
                        Spelling.of(step.phase()), step.at() - began, step.note()))
            .toList());
  }

  private Object promote(Request.Kind kind, HttpExchange request, String... ownKeys)
      throws InterruptedException {
    List<String> keys = new ArrayList<>(List.of("to", "policy", "term", "dry_run"));
    keys.addAll(List.of(ownKeys));
    Body body =
        new Body(
            request.getRequestHeaders().getFirst("Content-Type"), request.getRequestBody(), keys);
    Map<Setting, String> overrides = new EnumMap<>(Setting.class);
    OVERRIDES.forEach(
        (key, setting) -> overrides.compute(setting, (same, none) -> body.text(key, text -> text)));
    Promotions.Wish wish =
        new Promotions.Wish(
            kind, body.text("to", NodeName::new), overrides, body.flag("accept_loss"));
    boolean dryRun = body.flag("dry_run");
    Long agreed = body.number("term");

    Overview overview = Overview.read(config, store);
    long term = overview.world().reign().term();
    if (agreed != null && agreed != term) {
      throw Failure.refused(
          "refused: the primary has changed since that plan; it is now "
              + overview.world().primary());
    }
    Promotions.Proposal proposal = Promotions.propose(overview, wish);
    if (dryRun) {
      return new Plan(proposal.steps(), proposal.candidate(), term);
    }
    LOG.info(
        "{} asks for a {}",
        request.getRemoteAddress().getAddress().getHostAddress(),
        Spelling.of(kind));
    return PastOperation.of(
        Errand.requireDone(new Errand(config, store, LOG::debug).run(proposal.request())));
  }
}
