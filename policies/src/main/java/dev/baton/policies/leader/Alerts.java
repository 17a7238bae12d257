package dev.baton.policies.leader;

import dev.baton.policies.observed.Outside;
import dev.baton.policies.recorded.Agenda;
import dev.baton.policies.recorded.Chore;
import dev.baton.policies.recorded.Operation;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the webhook is told about the cluster's health: each lasting change, once. */
public final class Alerts {
  /** Longer than a healthy promotion or a routine repair. */
  static final long LASTING_MILLIS = 5_000;

  /** A webhook that is down must not grow the record without bound. */
  private static final int MOST_DUE = 20;

  private static final int LONGEST_TEXT = 1_000;

  private Alerts() {}

  /** The trouble, or "" for health, if that is not what was last alerted; otherwise null. */
  public static @Nullable String news(World world) {
    String trouble = trouble(world);
    return gist(trouble).equals(world.record().agenda().alarm()) ? null : trouble;
  }

  /** True while a promotion is too young to be trouble, and too busy to be assessed. */
  public static boolean mustWait(World world) {
    Operation operation = world.record().operation();
    return operation != null && world.since(operation.step().at()) < LASTING_MILLIS;
  }

  private static String trouble(World world) {
    Assessment assessment = Assessment.of(world);
    if (assessment.healthy()) {
      return "";
    }
    List<String> all = new ArrayList<>(assessment.problems());
    assessment
        .nodeProblems()
        .forEach((node, problems) -> problems.forEach(problem -> all.add(node + ": " + problem)));
    if (!assessment.lossless()) {
      List<String> blockers = assessment.outlook().blockers();
      all.add("no lossless failover is ready" + (blockers.isEmpty() ? "" : ": " + blockers.get(0)));
    }
    return String.join("; ", all);
  }

  /** Lags, counts and GTID sets change while the trouble stays. Nodes' names keep their digits. */
  private static String gist(String trouble) {
    String words =
        trouble.replaceAll("\\b(\\p{XDigit}{8}-\\S+|\\d[\\w.]*( ?(ms|s|min|h)\\b)?)| ", "");
    return trouble.isEmpty() ? "" : Integer.toHexString(words.hashCode());
  }

  static @Nullable Decision noteHealth(Cycle cycle) {
    World world = cycle.world();
    Outside.Trouble news = Chores.outside(world).news();
    Agenda agenda = world.record().agenda();
    if (news == null
        || world.now() - news.since() < LASTING_MILLIS
        || mustWait(world)
        || gist(news.text()).equals(agenda.alarm())) {
      return null;
    }
    boolean healthy = news.text().isEmpty();
    String text = healthy ? "the cluster is healthy again" : news.text();
    List<Chore> due = new ArrayList<>(agenda.due());
    add(cycle, due, null, healthy ? "healthy" : "unhealthy", text);
    return cycle.amend(
        world.record().with(new Agenda(due, agenda.ended(), gist(news.text()))),
        "alerting: " + text);
  }

  static void add(
      Cycle cycle, List<Chore> due, Operation.@Nullable Intent intent, String event, String text) {
    World world = cycle.world();
    if (!Chores.outside(world).configured().contains(Chore.Kind.ALERT)) {
      return;
    }
    List<Chore> alerts = due.stream().filter(chore -> chore.kind() == Chore.Kind.ALERT).toList();
    if (alerts.size() >= MOST_DUE) {
      due.remove(alerts.get(0));
    }
    due.add(
        new Chore(
            cycle.nextRevision(),
            Chore.Kind.ALERT,
            world.now(),
            intent,
            world.reign().term(),
            world.primary(),
            event,
            text.substring(0, Math.min(text.length(), LONGEST_TEXT))));
  }
}
