package dev.baton.policies.value;

import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** How enum constants and near misses are shown to people. */
public final class Spelling {
  private Spelling() {}

  /** {@code RELIABILITY_FIRST} is written {@code reliability-first}. */
  public static String of(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  public static <E extends Enum<E>> E parse(Class<E> type, String text) {
    for (E constant : type.getEnumConstants()) {
      if (of(constant).equalsIgnoreCase(text.strip())) {
        return constant;
      }
    }
    String choices =
        Arrays.stream(type.getEnumConstants()).map(Spelling::of).collect(Collectors.joining(", "));
    throw new IllegalArgumentException("'" + text + "' is not one of " + choices);
  }

  public static String list(Collection<?> items) {
    return items.stream().map(String::valueOf).collect(Collectors.joining(", "));
  }

  /** The known word with the smallest edit distance. */
  public static String nearest(String word, Collection<String> known) {
    return Collections.min(known, Comparator.comparingInt(other -> distance(word, other)));
  }

  private static int distance(String from, String to) {
    int[] row = IntStream.rangeClosed(0, to.length()).toArray();
    for (int i = 0; i < from.length(); i++) {
      int diagonal = row[0]++;
      for (int j = 0; j < to.length(); j++) {
        int replaced = diagonal + (from.charAt(i) == to.charAt(j) ? 0 : 1);
        diagonal = row[j + 1];
        row[j + 1] = Math.min(replaced, Math.min(row[j], diagonal) + 1);
      }
    }
    return row[to.length()];
  }
}
