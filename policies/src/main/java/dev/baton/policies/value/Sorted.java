package dev.baton.policies.value;

import java.util.Collection;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Immutable collections with a fixed order, so that equal inputs give equal decisions. */
public final class Sorted {
  private Sorted() {}

  public static <V> Map<NodeName, V> copy(Map<NodeName, V> map) {
    return Collections.unmodifiableMap(new TreeMap<>(map));
  }

  public static Set<NodeName> copy(Collection<NodeName> names) {
    return Collections.unmodifiableSet(new TreeSet<>(names));
  }

  /** A null value removes the entry. */
  public static <V> Map<NodeName, V> with(Map<NodeName, V> map, NodeName key, @Nullable V value) {
    Map<NodeName, V> changed = new TreeMap<>(map);
    changed.compute(key, (name, old) -> value);
    return Collections.unmodifiableMap(changed);
  }
}
