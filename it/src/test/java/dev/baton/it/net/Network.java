package dev.baton.it.net;

import static dev.baton.it.net.Namespaces.run;

import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Processes;
import dev.baton.orchestrator.sandbox.Site;
import dev.baton.orchestrator.sandbox.Waiting;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A switch with a namespace for each host. Faults are rules in the switch, so a sender learns
 * nothing of them. This JVM holds the clients' address, which no partition cuts off.
 */
final class Network implements AutoCloseable {
  private static final AtomicInteger MADE = new AtomicInteger();

  private final int number = MADE.incrementAndGet();
  private final String bridge = "switch" + number;
  private final String table = "bridge " + bridge;
  private final List<String> links = new ArrayList<>();

  private final List<Process> cables = new ArrayList<>();

  Network() {
    run("ip", "link", "set", "lo", "up");
    run("ip", "link", "add", bridge, "up", "type", "bridge");
    addLocal(254); // The first address is the one that this JVM connects from.
    run(
        "nft",
        """
        table %s {
          set brief { type ipv4_addr; flags timeout; }
          chain faults { }
          chain entering { type filter hook prerouting priority 0; jump faults; }
          chain leaving { type filter hook output priority 0; jump faults; }
        }\
        """
            .formatted(table));
  }

  /** Adds an address to this JVM's own namespace. */
  String addLocal(int host) {
    run("ip", "address", "add", address(host) + "/24", "dev", bridge);
    return address(host);
  }

  Site addHost(int host) {
    String name = "db" + host;
    String link = name + "-" + number;
    run("ip", "netns", "add", link);
    run("ip", "link", "add", link, "type", "veth", "peer", "name", "eth0", "netns", link);
    return plugIn(name, link, host);
  }

  /** A host whose every frame takes this long to or from the switch. */
  Site addDistantHost(int host, double millis) {
    String name = "db" + host;
    String link = name + "-" + number;
    String inside = "far-" + link;
    run("ip", "netns", "add", link);
    cables.add(
        Processes.start(
            new ProcessBuilder(
                "python3", "src/test/resources/slow_link.py", link, inside, "" + millis),
            Path.of("target/slow-link.log")));
    Waiting.until(
        "the cable is there",
        () -> Processes.run(new ProcessBuilder("ip", "link", "show", inside)).status() == 0);
    run("ip", "link", "set", inside, "netns", link, "name", "eth0");
    return plugIn(name, link, host);
  }

  private Site plugIn(String name, String link, int host) {
    links.add(link);
    run("ip", "link", "set", link, "master", bridge, "up");
    run("ip", "-n", link, "address", "add", address(host) + "/24", "dev", "eth0");
    run("ip", "-n", link, "link", "set", "eth0", "up");
    run("ip", "-n", link, "link", "set", "lo", "up");
    return new Site(name, address(host), 3306, List.of("ip", "netns", "exec", link));
  }

  String clientAddress() {
    return address(254);
  }

  String address(int host) {
    return "10.0." + number + "." + host;
  }

  /** Parts these hosts from the other hosts and from ZooKeeper. */
  void isolate(Host... group) {
    String others = "!= " + set(Stream.concat(addresses(group), Stream.of(address(254))));
    dropBothWays(set(addresses(group)), others);
  }

  /** The kernel ends this cut, since starting a process to end it could take as long again. */
  void isolateFor(Host host, long millis) {
    dropBothWays("@brief", "!= " + address(254));
    run(
        "nft",
        "add element %s brief { %s timeout %dms }".formatted(table, host.site().address(), millis));
  }

  void cut(Host one, Host other) {
    cut(one, List.of(other.site().address()));
  }

  void cut(Host host, List<String> addresses) {
    dropBothWays(host.site().address(), set(addresses.stream()));
  }

  /** What it sends reaches only the clients; it still receives everything. */
  void mute(Host host) {
    add(between(host.site().address(), "!= " + address(254)) + " drop");
  }

  /** It receives only from the clients; what it sends still arrives. */
  void deafen(Host host) {
    add(between("!= " + address(254), host.site().address()) + " drop");
  }

  /** On every link but the clients', whose own retransmissions would pass for the cluster's. */
  void losePackets(int percent) {
    String cluster = "!= " + address(254);
    add(between(cluster, cluster) + " numgen random mod 100 < " + percent + " drop");
  }

  /** Drops what is sent from one {@code address:port}. */
  void dropFrom(String endpoint) {
    String[] parts = endpoint.split(":", 2);
    add("ip saddr " + parts[0] + " tcp sport " + parts[1] + " drop");
  }

  /** Drops what this host sends to that port of any other. */
  void block(Host host, int port) {
    add("ip saddr " + host.site().address() + " tcp dport " + port + " drop");
  }

  /** Exempts the connection of one {@code address:port} from the faults that follow. */
  void spare(String endpoint) {
    String[] parts = endpoint.split(":", 2);
    add(
        "ip saddr " + parts[0] + " tcp sport " + parts[1] + " accept",
        "ip daddr " + parts[0] + " tcp dport " + parts[1] + " accept");
  }

  void heal() {
    run("nft", "flush chain " + table + " faults");
  }

  private void dropBothWays(String one, String other) {
    add(between(one, other) + " drop", between(other, one) + " drop");
  }

  /** The rules take effect together. */
  private void add(String... rules) {
    String prefix = "add rule " + table + " faults ";
    run("nft", Stream.of(rules).map(prefix::concat).collect(Collectors.joining(";")));
  }

  private static String between(String from, String to) {
    return "ip saddr " + from + " ip daddr " + to;
  }

  private static Stream<String> addresses(Host... hosts) {
    return Stream.of(hosts).map(host -> host.site().address());
  }

  private static String set(Stream<String> addresses) {
    return addresses.collect(Collectors.joining(", ", "{ ", " }"));
  }

  @Override
  public void close() {
    cables.forEach(Processes::kill);
    links.forEach(link -> run("ip", "netns", "delete", link));
    run("ip", "link", "delete", bridge);
    run("nft", "delete table " + table);
  }
}
