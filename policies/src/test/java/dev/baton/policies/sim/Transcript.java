package dev.baton.policies.sim;

import dev.baton.policies.leader.Assessment;
import dev.baton.policies.value.Durations;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Plays one transcript. Besides the lines of a {@link Script}, it has these:
 *
 * <pre>
 * cluster N            plain replication from db1
 * init                 Baton adopts it, and two seconds pass
 * hooks work | fail    every hook, a proxy and a webhook are configured
 * wait DURATION
 * after TEXT: LINE     runs the line right after the record write or command that says TEXT
 * after any step: LINE the same after the first step in one run, the second in the next, and so on
 * expect TEXT          a decision or command says TEXT, later than the last one expected
 * never TEXT           none says it, from here to 'allow' or 'recover'
 * status TEXT          the assessment says TEXT
 * writes flow | stop   whether clients get OK in the next second
 * recover              an operator ends the faults; the cluster must become healthy
 * </pre>
 *
 * The invariants are checked throughout.
 */
final class Transcript {
  private static final long PATIENCE_MILLIS = 30_000;

  private final List<String> trace = new ArrayList<>();
  private final List<String> journal = new ArrayList<>();
  private final List<String> forbidden = new ArrayList<>();
  private final Map<String, String> triggers = new LinkedHashMap<>();
  private final int run;
  private Cluster cluster;
  private Script script;
  private int cursor;
  private int countdown;
  private String atCountdown;

  /** The run's number is its seed, and the step that 'any step' means. */
  Transcript(int run) {
    this.run = run;
  }

  void play(String name, List<String> lines) {
    for (int i = 0; i < lines.size(); i++) {
      String line = lines.get(i).strip();
      try {
        if (!line.isEmpty() && !line.startsWith("#")) {
          play(line);
        }
      } catch (AssertionError failure) {
        String where =
            name
                + ", run "
                + run
                + ", line "
                + (i + 1)
                + " ("
                + line
                + "): "
                + failure.getMessage();
        throw new AssertionError(
            Simulation.shorten(where + "\n" + String.join("\n", trace)), failure);
      }
    }
    require(triggers.isEmpty(), "these steps never came: " + triggers.keySet());
  }

  private void play(String line) {
    String[] words = line.split(" ", 2);
    String rest = words.length > 1 ? words[1] : "";
    switch (words[0]) {
      case "cluster" -> create(Integer.parseInt(rest));
      case "init" -> {
        cluster.init();
        cluster.run(2_000);
        cursor = journal.size();
      }
      case "hooks" -> {
        cluster.outsiders.configured = true;
        cluster.outsiders.failing = rest.equals("fail");
      }
      case "wait" -> cluster.run(Durations.parseMillis(rest));
      case "after" -> arm(rest.split(": ", 2));
      case "expect" -> require(cluster.runUntil(() -> hasSaid(rest), PATIENCE_MILLIS), "not said");
      case "never" -> forbidden.add(rest);
      case "allow" -> forbidden.clear();
      case "status" -> require(status().contains(rest), status());
      case "writes" -> require(writesFlow() == rest.equals("flow"), "they do not");
      case "recover" -> {
        forbidden.clear();
        countdown = 0;
        new Operator(cluster, script).recover();
      }
      default -> script.run(line);
    }
  }

  private void create(int nodes) {
    cluster = new Cluster(new Timeline(run, trace::add), new Totals(), nodes);
    script = new Script(cluster);
    cluster.journal =
        said -> {
          journal.add(Simulation.shorten(said));
          require(forbidden.stream().noneMatch(said::contains), "it said: " + said);
        };
    cluster.onMilestone = this::reached;
  }

  private void arm(String[] trigger) {
    if (trigger[0].equals("any step")) {
      countdown = run;
      atCountdown = trigger[1];
    } else {
      triggers.put(trigger[0], trigger[1]);
    }
  }

  private void reached(String step) {
    if (--countdown == 0) {
      script.run(atCountdown);
    }
    for (String text : List.copyOf(triggers.keySet())) {
      if (step.contains(text)) {
        script.run(triggers.remove(text));
      }
    }
  }

  private boolean hasSaid(String text) {
    while (cursor < journal.size()) {
      if (journal.get(cursor++).contains(text)) {
        return true;
      }
    }
    return false;
  }

  private String status() {
    return Simulation.shorten(Assessment.of(cluster.leader().world()).toString());
  }

  private boolean writesFlow() {
    long before = cluster.totals.acknowledged;
    cluster.ledger.write();
    cluster.run(1_000);
    return cluster.totals.acknowledged > before;
  }

  private static void require(boolean holds, String otherwise) {
    if (!holds) {
      throw new AssertionError(otherwise);
    }
  }
}
