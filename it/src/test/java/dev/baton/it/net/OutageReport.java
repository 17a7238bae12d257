package dev.baton.it.net;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The runs of a benchmark, as Markdown. */
final class OutageReport {
  private record Row(Hardship hardship, Blow blow) {}

  private final Map<Row, Map<String, List<Outage>>> rows = new LinkedHashMap<>();

  void add(Hardship hardship, Blow blow, String contender, Outage outage) {
    rows.computeIfAbsent(new Row(hardship, blow), row -> new LinkedHashMap<>())
        .computeIfAbsent(contender, name -> new ArrayList<>())
        .add(outage);
    System.out.printf(
        "%s, %s, %s: %s %s%n",
        hardship.title, blow.title, contender, cell(List.of(outage)), steps(List.of(outage)));
  }

  /** By blow, then by contender. */
  Map<String, Map<String, Double>> medians(Hardship hardship) {
    Map<String, Map<String, Double>> medians = new LinkedHashMap<>();
    rows.forEach(
        (row, cells) -> {
          if (row.hardship() == hardship) {
            cells.forEach(
                (name, runs) ->
                    medians
                        .computeIfAbsent(row.blow().title, title -> new LinkedHashMap<>())
                        .put(name, median(runs)));
          }
        });
    return medians;
  }

  /** One table of all contenders, and one of the steps of ours. */
  String tables(String ours) {
    List<String> names =
        rows.values().stream().flatMap(cells -> cells.keySet().stream()).distinct().toList();
    StringBuilder all = new StringBuilder(line("Case, in ms: median (worst)", names.stream()));
    all.append("|---".repeat(names.size() + 1)).append("|\n");
    StringBuilder split =
        new StringBuilder(line("Case", Stream.of(ours + "'s steps, median ms")))
            .append("|---|---|\n");
    rows.forEach(
        (row, cells) -> {
          String title = row.hardship().title + ": " + row.blow().title;
          all.append(
              line(
                  title,
                  names.stream()
                      .map(name -> cells.containsKey(name) ? cell(cells.get(name)) : "")));
          split.append(line(title, Stream.of(steps(cells.getOrDefault(ours, List.of())))));
        });
    return "\n" + all + "\n" + split;
  }

  private static String line(String first, Stream<String> cells) {
    return Stream.concat(Stream.of(first), cells).collect(Collectors.joining(" | ", "| ", " |\n"));
  }

  private static String cell(List<Outage> runs) {
    int lost = runs.stream().mapToInt(Outage::lost).sum();
    int overlapping = runs.stream().mapToInt(Outage::overlapping).sum();
    return String.format(
            Locale.ROOT,
            "%,.0f (%,.0f)",
            median(runs),
            runs.stream().mapToDouble(Outage::millis).max().orElseThrow())
        + (lost == 0 ? "" : ", " + lost + " lost")
        + (overlapping == 0 ? "" : ", " + overlapping + " from a second primary");
  }

  private static double median(List<Outage> runs) {
    return Outage.median(runs.stream().mapToDouble(Outage::millis));
  }

  private static String steps(List<Outage> runs) {
    return runs.stream()
        .flatMap(run -> run.steps().keySet().stream())
        .distinct()
        .map(
            step ->
                String.format(
                    Locale.ROOT,
                    "%s %,.0f",
                    step,
                    Outage.median(
                        runs.stream().mapToDouble(run -> run.steps().getOrDefault(step, 0.0)))))
        .collect(Collectors.joining(", "));
  }
}
