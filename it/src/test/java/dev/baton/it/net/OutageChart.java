package dev.baton.it.net;

import java.util.Collections;
import java.util.Locale;
import java.util.Map;

/** Bars of the median outages. Each blow has a linear scale of its own. */
final class OutageChart {
  private static final int LEFT = 150;
  private static final int LONGEST_BAR = 460;
  private static final int LINE = 20;

  private OutageChart() {}

  static String svg(Map<String, Map<String, Double>> medians, String ours) {
    StringBuilder body = new StringBuilder();
    int y = 0;
    for (Map.Entry<String, Map<String, Double>> blow : medians.entrySet()) {
      y += LINE + LINE / 2;
      body.append("<text x='10' y='%d' font-weight='bold'>%s</text>%n".formatted(y, blow.getKey()));
      double longest = Collections.max(blow.getValue().values());
      for (Map.Entry<String, Double> bar : blow.getValue().entrySet()) {
        y += LINE;
        long length = Math.max(2, Math.round(LONGEST_BAR * bar.getValue() / longest));
        body.append(
            String.format(
                Locale.ROOT,
                "<text x='%d' y='%d' text-anchor='end'>%s</text><rect x='%d' y='%d' width='%d' height='14' fill='%s'/><text x='%d' y='%d'>%,.0f ms</text>%n",
                LEFT - 8,
                y,
                bar.getKey(),
                LEFT,
                y - 12,
                length,
                bar.getKey().equals(ours) ? "#1a7f5a" : "#a8b0b8",
                LEFT + length + 6,
                y,
                bar.getValue()));
      }
    }
    return """
        <svg xmlns='http://www.w3.org/2000/svg' width='700' height='%d' font-family='sans-serif' font-size='13'>
        <rect width='100%%' height='100%%' fill='white'/>
        %s</svg>
        """
        .formatted(y + LINE, body);
  }
}
