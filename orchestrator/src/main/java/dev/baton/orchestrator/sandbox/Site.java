package dev.baton.orchestrator.sandbox;

import dev.baton.agent.Failure;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Where a host lives.
 *
 * @param prefix runs a command there, as {@code ip netns exec db1} does; it must exec the command
 */
public record Site(String name, String address, int port, List<String> prefix) {
  public static final String LOOPBACK = "127.0.0.1";

  private static final Set<Integer> HANDED_OUT = ConcurrentHashMap.newKeySet();

  public static Site loopback(String name) {
    return new Site(name, LOOPBACK, freePort(), List.of());
  }

  /** db1, db2 and so on. */
  public static List<Site> loopback(int count) {
    return IntStream.rangeClosed(1, count).mapToObj(n -> loopback("db" + n)).toList();
  }

  /**
   * Below the ephemeral range, or an outgoing connection could take it while its server is down.
   */
  public static int freePort() {
    IOException last = null;
    for (int port : ThreadLocalRandom.current().ints(200, 20_000, 32_000).toArray()) {
      try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
        if (HANDED_OUT.add(socket.getLocalPort())) {
          return port;
        }
      } catch (IOException taken) {
        last = taken;
      }
    }
    throw Failure.failed("found no free port on " + LOOPBACK + " (" + last + ")");
  }

  public String endpoint() {
    return (address.contains(":") ? "[" + address + "]" : address) + ":" + port;
  }

  public ProcessBuilder command(List<String> words) {
    return new ProcessBuilder(Stream.concat(prefix.stream(), words.stream()).toList());
  }
}
