package dev.baton.it;

import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Processes;
import dev.baton.orchestrator.sandbox.Site;
import dev.baton.orchestrator.sandbox.Unchecked;
import dev.baton.orchestrator.sandbox.Waiting;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.UnaryOperator;

/** Debian's HAProxy on the shipped configuration, with the addresses changed as a user would. */
public final class Proxy implements AutoCloseable {
  private static final Path SHIPPED = Path.of("../docs/haproxy.cfg");

  private final String writes;
  private final String reads;
  private final String api;
  private final Path file;
  private Process process;

  /** Its runtime API is at {@code api}: {@code address:port}, or the path of a socket. */
  public Proxy(List<Host> hosts, String address, String api, UnaryOperator<String> edit) {
    this.writes = address + ":" + Site.freePort();
    this.reads = address + ":" + Site.freePort();
    this.api = api;
    this.file = hosts.get(0).configFile().resolveSibling("haproxy-" + Site.freePort() + ".cfg");
    String text =
        Unchecked.get(() -> Files.readString(SHIPPED))
            .replace("ipv4@10.0.0.10:9999", api)
            .replace("10.0.0.10:3306", writes)
            .replace("10.0.0.10:3307", reads);
    for (Host host : hosts) {
      String server = "server " + host.name() + " ";
      String port = host.http().substring(host.http().lastIndexOf(':') + 1);
      text = text.replaceAll(server + ".*", server + host.site().endpoint() + " port " + port);
    }
    String edited = edit.apply(text);
    Unchecked.run(() -> Files.writeString(file, edited));
    start();
  }

  public void start() {
    process =
        Processes.start(
            new ProcessBuilder("/usr/sbin/haproxy", "-db", "-f", file.toString()),
            Path.of(file + ".log"));
    Waiting.until("HAProxy listens", this::listens);
  }

  private boolean listens() {
    String[] parts = writes.split(":", 2);
    try (Socket socket = new Socket(parts[0], Integer.parseInt(parts[1]))) {
      return socket.isConnected();
    } catch (IOException notYet) {
      return false;
    }
  }

  public String writes() {
    return writes;
  }

  public String reads() {
    return reads;
  }

  public String api() {
    return api;
  }

  @Override
  public void close() {
    Processes.kill(process);
  }
}
