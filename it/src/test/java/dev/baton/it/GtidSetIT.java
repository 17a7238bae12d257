package dev.baton.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.orchestrator.sandbox.Mysqld;
import dev.baton.orchestrator.sandbox.Sandbox;
import dev.baton.orchestrator.sandbox.Session;
import dev.baton.orchestrator.sandbox.Site;
import dev.baton.policies.value.GtidSet;
import java.util.Locale;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.lifecycle.AfterContainer;
import net.jqwik.api.lifecycle.BeforeContainer;

/** The server is the specification. Tags need 8.3, so this always runs on 8.4. */
class GtidSetIT {
  private static final String UUID = "3e11fa47-71ca-11e1-9e33-c80aa9429562";

  private static Sandbox sandbox;
  private static Session server;

  @BeforeContainer
  static void startServer() {
    sandbox = new Sandbox();
    Mysqld mysqld = sandbox.add(Site.loopback("db1"), Releases.of("8.4")).mysqld();
    mysqld.start();
    server = mysqld.session();
  }

  @AfterContainer
  static void stopServer() {
    sandbox.close();
  }

  private static String subtract(String left, String right) {
    return server.column("SELECT GTID_SUBTRACT(?, ?)", left, right).get(0);
  }

  private static void assertPrintedAs(GtidSet set, String serversText) {
    assertThat(set)
        .hasToString(serversText.replace("\n", ""))
        .isEqualTo(GtidSet.parse(serversText));
  }

  @Property
  void readsAndPrintsAsTheServerDoes(@ForAll("sets") String text) {
    assertPrintedAs(GtidSet.parse(text), subtract(text, ""));
  }

  @Property
  void combinesAsTheServerDoes(@ForAll("sets") String a, @ForAll("sets") String b) {
    GtidSet left = GtidSet.parse(a);
    GtidSet right = GtidSet.parse(b);
    assertPrintedAs(left.minus(right), subtract(a, b));
    assertPrintedAs(left.intersect(right), subtract(a, subtract(a, b)));
    assertPrintedAs(left.union(right), subtract(a + "," + b, ""));
  }

  @Property
  void containsAsTheServerDoes(
      @ForAll("sets") String a, @ForAll("sets") String b, @ForAll("sets") String c) {
    // Two random sets are seldom nested, so these share a part.
    String part = subtract(a + "," + b, c);
    assertThat(server.column("SELECT GTID_SUBSET(?, ?)", part, a))
        .containsExactly(GtidSet.parse(a).contains(GtidSet.parse(part)) ? "1" : "0");
  }

  @Example
  void mergesARepeatedUuid() {
    String text = UUID + ":1-5," + UUID + ":9," + UUID + ":4663881395";
    assertPrintedAs(GtidSet.parse(text), subtract(text, ""));
    assertThat(GtidSet.parse(text).count()).isEqualTo(7);
  }

  @Provide
  Arbitrary<String> sets() {
    Arbitrary<Long> number =
        Combinators.combine(
                Arbitraries.of(1L, 1L, 1L, (1L << 31) - 9, (1L << 32) - 9, Long.MAX_VALUE - 20),
                Arbitraries.longs().between(0, 19))
            .as(Long::sum);
    Arbitrary<String> range =
        Arbitraries.oneOf(
            number.map(n -> ":" + n),
            number
                .tuple2()
                .map(n -> ":" + Math.min(n.get1(), n.get2()) + "-" + Math.max(n.get1(), n.get2())));
    Arbitrary<String> tag =
        Arbitraries.of("", "", "", ":a", ":A", ":a_1", ":a1", ":_", ":" + "z".repeat(32));
    Arbitrary<String> ranges =
        Combinators.combine(tag, range)
            .as(String::concat)
            .list()
            .ofMinSize(1)
            .ofMaxSize(5)
            .map(parts -> String.join("", parts));
    Arbitrary<String> uuid =
        Arbitraries.of(
            UUID, UUID.toUpperCase(Locale.ROOT), UUID.replace('2', '0'), UUID.replace('3', 'f'));
    return Combinators.combine(
            Arbitraries.of(",", ",\n", ", "),
            Combinators.combine(uuid, ranges).as(String::concat).list().ofMaxSize(5))
        .as((comma, entries) -> String.join(comma, entries));
  }
}
