package dev.baton.orchestrator.cli;

import dev.baton.orchestrator.Status;
import dev.baton.policies.value.Durations;
import dev.baton.policies.value.NodeName;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A {@link Status} for people. */
final class StatusPage {
  private final Status status;
  private final Set<NodeName> shown = new HashSet<>();
  private final List<List<String>> rows =
      new ArrayList<>(List.of(List.of("NODE", "ADDRESS", "ROLE", "ACKER", "LAG", "AGE")));
  private final List<Colour> colours = new ArrayList<>(List.of(Colour.PLAIN));

  private StatusPage(Status status) {
    this.status = status;
  }

  static void print(Status status) {
    Text.println(
        status.healthy() ? Colour.GOOD : Colour.BAD,
        status.cluster()
            + " is "
            + (status.healthy() ? "healthy" : "NOT healthy")
            + " (term "
            + status.term()
            + ", wait count "
            + status.waitCount()
            + ", leader "
            + Objects.toString(status.leader(), "none")
            + ")");
    Text.println("");
    new StatusPage(status).printTree();
    Text.println("");
    Status.Readiness failover = status.failover();
    Text.println(
        failover.lossless() ? Colour.GOOD : failover.ready() ? Colour.NOTABLE : Colour.BAD,
        "If " + status.primary() + " died now: " + readiness(failover));
    status.problems().forEach(problem -> Text.println(Colour.BAD, "Problem: " + problem));
    for (Status.Node node : status.nodes()) {
      node.problems()
          .forEach(problem -> Text.println(Colour.BAD, "Problem: " + node.name() + ": " + problem));
    }
    status.nodes().forEach(StatusPage::printLag);
    status.notes().forEach(note -> Text.println("Note: " + note));
  }

  private static void printLag(Status.Node node) {
    Status.Lag lag = node.lagging();
    if (lag != null) {
      Long millis = lag.catchUpMillis();
      String outlook =
          millis != null
              ? ". It catches up in about " + Durations.format(millis)
              : lag.cause().equals("delay") ? "" : ". It is not catching up yet";
      Text.println(Colour.NOTABLE, "Lag: " + node.name() + ": " + lag.detail() + outlook);
    }
  }

  /** Each node stands under its source. One with none, or in a ring, is a root of its own. */
  private void printTree() {
    status.nodes().stream()
        .sorted(
            Comparator.<Status.Node, Boolean>comparing(
                    node -> !node.name().equals(status.primary()))
                .thenComparing(node -> node.source() != null))
        .forEach(node -> add(node, "", ""));
    List<String> lines = Text.columns(rows);
    for (int i = 0; i < lines.size(); i++) {
      Text.println(colours.get(i), lines.get(i));
    }
  }

  private void add(Status.Node node, String branch, String indent) {
    if (!shown.add(node.name())) {
      return;
    }
    rows.add(
        List.of(
            branch + node.name(),
            node.address(),
            node.role() + (node.unverified() == null ? "" : ", unverified"),
            node.acker() ? "yes" : "-",
            time(node.lagSeconds()),
            time(node.ageSeconds())));
    colours.add(node.problems().isEmpty() ? Colour.PLAIN : Colour.BAD);
    List<Status.Node> below =
        status.nodes().stream()
            .filter(other -> node.name().equals(other.source()) && !shown.contains(other.name()))
            .toList();
    for (int i = 0; i < below.size(); i++) {
      boolean last = i == below.size() - 1;
      add(below.get(i), indent + (last ? "`- " : "|- "), indent + (last ? "   " : "|  "));
    }
  }

  private static String time(@Nullable Double seconds) {
    return seconds == null ? "-" : Durations.format(Math.round(seconds * 1_000));
  }

  private static String readiness(Status.Readiness failover) {
    if (!failover.ready()) {
      return "no failover, because " + String.join("; ", failover.blockers());
    }
    return failover.candidate()
        + " would take over, "
        + (failover.lossless() ? "losing nothing" : "leaving behind " + failover.leftBehind());
  }
}
