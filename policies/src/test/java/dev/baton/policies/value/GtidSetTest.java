package dev.baton.policies.value;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;

class GtidSetTest {
  private static final String A = "3e11fa47-71ca-11e1-9e33-c80aa9429562";
  private static final String B = "b0000000-0000-0000-0000-00000000000f";

  /** A range as the server might be given it; the model lists its GTIDs one by one. */
  record Range(String source, long first, int more) {
    Stream<String> gtids() {
      return LongStream.rangeClosed(first, first + more).mapToObj(n -> source + ":" + n);
    }

    String text() {
      return source + ":" + first + (more == 0 ? "" : "-" + (first + more));
    }
  }

  @Provide
  Arbitrary<List<Range>> ranges() {
    return Combinators.combine(
            Arbitraries.of(A, B, A + ":red", A + ":red_2", B + ":_x"),
            Arbitraries.of(0L, 0L, 4_294_967_290L, Long.MAX_VALUE - 30),
            Arbitraries.longs().between(1, 20),
            Arbitraries.integers().between(0, 6))
        .as((source, base, first, more) -> new Range(source, base + first, more))
        .list()
        .ofMaxSize(12);
  }

  private static GtidSet parse(List<Range> ranges) {
    return GtidSet.parse(ranges.stream().map(Range::text).collect(Collectors.joining(",\n")));
  }

  private static Set<String> model(List<Range> ranges) {
    return ranges.stream().flatMap(Range::gtids).collect(Collectors.toSet());
  }

  private static void assertHolds(GtidSet set, Stream<String> gtids) {
    List<String> expected = gtids.distinct().toList();
    assertThat(set.gtids()).containsExactlyInAnyOrderElementsOf(expected);
    assertThat(set.count()).isEqualTo(expected.size());
    assertThat(set.isEmpty()).isEqualTo(expected.isEmpty());
    assertThat(set).isEqualTo(GtidSet.parse(String.join(",", expected)));
  }

  @Property(tries = 300)
  void combinesLikeASetOfSingleGtids(
      @ForAll("ranges") List<Range> left, @ForAll("ranges") List<Range> right) {
    Set<String> these = model(left);
    Set<String> those = model(right);
    assertHolds(parse(left).union(parse(right)), Stream.concat(these.stream(), those.stream()));
    assertHolds(parse(left).intersect(parse(right)), these.stream().filter(those::contains));
    assertHolds(parse(left).minus(parse(right)), these.stream().filter(g -> !those.contains(g)));
    assertThat(parse(left).contains(parse(right))).isEqualTo(these.containsAll(those));
    assertThat(parse(left).union(parse(right)).contains(parse(right))).isTrue();
  }

  @Property(tries = 300)
  void splitsByServerUnderAnyTag(@ForAll("ranges") List<Range> ranges) {
    assertHolds(parse(ranges).only(A), model(ranges).stream().filter(g -> g.startsWith(A)));
    assertHolds(parse(ranges).without(A), model(ranges).stream().filter(g -> g.startsWith(B)));
  }

  @Property(tries = 300)
  void readsBackWhatItPrints(@ForAll("ranges") List<Range> ranges) {
    GtidSet set = parse(ranges);
    assertThat(GtidSet.parse(set.toString())).isEqualTo(set).hasSameHashCodeAs(set);
  }

  @Test
  void printsAsTheServerDoes() {
    String text = B + ":7," + A.toUpperCase(Locale.ROOT) + ":9:Red:2:1,\n" + A + ":1-5:6";
    assertThat(GtidSet.parse(text)).hasToString(A + ":1-6:9:red:1-2," + B + ":7");
  }

  @Test
  void countSaturates() {
    String all = ":1-" + (Long.MAX_VALUE - 1);
    assertThat(GtidSet.parse(A + all + "," + B + all).count()).isEqualTo(Long.MAX_VALUE);
  }

  @Test
  void refusesMalformedText() {
    for (String text :
        List.of("db1:1", A + ":0", A + ":5-3", A + ":", A + ":1-99999999999999999999")) {
      assertThatIllegalArgumentException()
          .as(text)
          .isThrownBy(() -> GtidSet.parse(text))
          .withMessageStartingWith("malformed GTID set");
    }
  }
}
