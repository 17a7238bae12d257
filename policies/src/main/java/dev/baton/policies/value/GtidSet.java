package dev.baton.policies.value;

import dev.baton.policies.value.Intervals.Combination;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An immutable set of GTIDs, tagged or not, with the server's own semantics and text form. */
public final class GtidSet {
  public static final GtidSet EMPTY = new GtidSet(new TreeMap<>());

  private static final int UUID_LENGTH = 36;
  private static final Pattern UUID = Pattern.compile("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}");
  private static final Pattern TAG = Pattern.compile("[a-z_][a-z0-9_]{0,31}");
  private static final Pattern RANGE = Pattern.compile("(\\d+)(?:\\s*-\\s*(\\d+))?");

  /** Keyed by {@code uuid} or {@code uuid:tag}, which sorts as the server prints. None is empty. */
  private final NavigableMap<String, Intervals> sources;

  private GtidSet(NavigableMap<String, Intervals> sources) {
    this.sources = sources;
  }

  public static GtidSet parse(String text) {
    Map<String, List<long[]>> ranges = new HashMap<>();
    for (String entry : text.toLowerCase(Locale.ROOT).split(",", -1)) {
      if (entry.isBlank()) {
        continue;
      }
      String[] parts = entry.split(":", -1);
      String uuid = parts[0].strip();
      if (!UUID.matcher(uuid).matches()) {
        throw malformed(uuid, "a server UUID");
      }
      String source = uuid;
      for (int i = 1; i < parts.length; i++) {
        String part = parts[i].strip();
        if (TAG.matcher(part).matches()) {
          source = uuid + ":" + part;
        } else {
          ranges.computeIfAbsent(source, unused -> new ArrayList<>()).add(range(part));
        }
      }
    }
    NavigableMap<String, Intervals> sources = new TreeMap<>();
    ranges.forEach((source, list) -> sources.put(source, Intervals.of(list)));
    return new GtidSet(sources);
  }

  /** The transactions {@code first} to {@code last} of one server. */
  public static GtidSet of(String uuid, long first, long last) {
    return new GtidSet(
        new TreeMap<>(Map.of(uuid, Intervals.of(List.<long[]>of(new long[] {first, last})))));
  }

  private static long[] range(String text) {
    Matcher match = RANGE.matcher(text);
    try {
      if (match.matches()) {
        long first = Long.parseLong(match.group(1));
        long last = match.group(2) == null ? first : Long.parseLong(match.group(2));
        if (first >= 1 && first <= last && last < Long.MAX_VALUE) {
          return new long[] {first, last};
        }
      }
    } catch (NumberFormatException tooLarge) {
      throw malformed(text, "a range within 63 bits");
    }
    throw malformed(text, "a tag or a range of transaction numbers");
  }

  private static IllegalArgumentException malformed(String part, String expected) {
    return new IllegalArgumentException("malformed GTID set: '" + part + "' is not " + expected);
  }

  public GtidSet union(GtidSet other) {
    if (isEmpty() || other.isEmpty()) {
      return isEmpty() ? other : this;
    }
    NavigableMap<String, Intervals> result = combine(other, Combination.UNION);
    other.sources.forEach(result::putIfAbsent);
    return new GtidSet(result);
  }

  public GtidSet minus(GtidSet other) {
    return new GtidSet(combine(other, Combination.DIFFERENCE));
  }

  public GtidSet intersect(GtidSet other) {
    return new GtidSet(combine(other, Combination.INTERSECTION));
  }

  private NavigableMap<String, Intervals> combine(GtidSet other, Combination how) {
    NavigableMap<String, Intervals> result = new TreeMap<>();
    for (Map.Entry<String, Intervals> source : sources.entrySet()) {
      Intervals theirs = other.sources.getOrDefault(source.getKey(), Intervals.EMPTY);
      Intervals combined = source.getValue().combine(theirs, how);
      if (!combined.isEmpty()) {
        result.put(source.getKey(), combined);
      }
    }
    return result;
  }

  public boolean contains(GtidSet other) {
    return other.minus(this).isEmpty();
  }

  /** What one server originated, under any tag. */
  public GtidSet only(String uuid) {
    return new GtidSet(new TreeMap<>(sources.subMap(uuid, true, uuid + ";", false)));
  }

  /** What was originated by the servers that the other set knows of. */
  public GtidSet fromOriginsOf(GtidSet other) {
    NavigableMap<String, Intervals> known = new TreeMap<>(sources);
    known.keySet().removeIf(source -> other.only(source.substring(0, UUID_LENGTH)).isEmpty());
    return new GtidSet(known);
  }

  public GtidSet without(String uuid) {
    return minus(only(uuid));
  }

  public boolean isEmpty() {
    return sources.isEmpty();
  }

  /** Saturates at {@link Long#MAX_VALUE}. */
  public long count() {
    long count = 0;
    for (Intervals intervals : sources.values()) {
      count += Math.min(intervals.count(), Long.MAX_VALUE - count);
    }
    return count;
  }

  /** The highest untagged number of one server; 0 if there is none. */
  public long highest(String uuid) {
    return sources.getOrDefault(uuid, Intervals.EMPTY).highest();
  }

  /** Each GTID by itself, as {@code gtid_next} takes it. */
  public Stream<String> gtids() {
    return sources.entrySet().stream()
        .flatMap(source -> source.getValue().stream().mapToObj(n -> source.getKey() + ":" + n));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof GtidSet that && sources.equals(that.sources);
  }

  @Override
  public int hashCode() {
    return sources.hashCode();
  }

  @Override
  public String toString() {
    StringBuilder text = new StringBuilder();
    String previous = "";
    for (Map.Entry<String, Intervals> source : sources.entrySet()) {
      String key = source.getKey();
      if (key.regionMatches(0, previous, 0, UUID_LENGTH)) {
        text.append(key, UUID_LENGTH, key.length());
      } else {
        text.append(previous.isEmpty() ? "" : ",").append(key);
      }
      source.getValue().appendTo(text);
      previous = key;
    }
    return text.toString();
  }
}
