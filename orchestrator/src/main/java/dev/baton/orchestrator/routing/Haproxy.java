package dev.baton.orchestrator.routing;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.baton.agent.Failure;
import dev.baton.policies.command.Route;
import dev.baton.policies.value.NodeName;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.util.ArrayList;
import java.util.List;
import org.newsclub.net.unix.AFUNIXSocket;
import org.newsclub.net.unix.AFUNIXSocketAddress;

/** One HAProxy's runtime API. */
record Haproxy(SocketAddress api, String backend) {
  private static final int ANSWER_MILLIS = 1_000;
  private static final int LONGEST_ANSWER = 64 << 10;
  private static final String NO_SERVER = "No such server.";

  /** Gives why it failed, or "". Repeating it changes nothing. */
  String push(Route route) {
    try (Socket socket = connect()) {
      socket.setSoTimeout(ANSWER_MILLIS);
      socket.getOutputStream().write((String.join(";", commands(route)) + "\n").getBytes(US_ASCII));
      String answer = new String(socket.getInputStream().readNBytes(LONGEST_ANSWER), US_ASCII);
      return judge(answer.lines().filter(line -> !line.isBlank()).toList(), route);
    } catch (IOException error) {
      return this + ": " + Failure.rootCause(error);
    }
  }

  /**
   * A forced health lasts only until HAProxy's own checks disagree, so a proxy that Baton can no
   * longer reach still finds the primary. Maintenance lasts, and is for the superseded alone.
   */
  private List<String> commands(Route route) {
    List<String> commands = new ArrayList<>();
    for (NodeName node : route.superseded()) {
      commands.add("set server " + server(node) + " state maint");
      commands.add("shutdown sessions server " + server(node));
    }
    for (NodeName node : route.others()) {
      commands.add("set server " + server(node) + " state ready");
      commands.add("set server " + server(node) + " health down");
    }
    commands.add("set server " + server(route.primary()) + " state ready");
    commands.add("set server " + server(route.primary()) + " health up");
    // Last, so that the clients that it sends away find the new primary when they come back.
    route.others().forEach(node -> commands.add("shutdown sessions server " + server(node)));
    // Success is silent, so one command has to answer.
    commands.add("get weight " + server(route.primary()));
    return commands;
  }

  private String server(NodeName node) {
    return backend + "/" + node;
  }

  /** A node that is never promoted need not be in the backend. */
  private String judge(List<String> lines, Route route) {
    String last = lines.isEmpty() ? "" : lines.get(lines.size() - 1);
    if (lines.contains("Permission denied")) {
      return this + " denies the push; give its stats socket 'level admin'";
    }
    if (last.startsWith("No such ")) {
      return this + " has no server " + server(route.primary()) + "; see haproxy.backend";
    }
    if (!last.contains("(initial ")) {
      return this + " does not answer as HAProxy's runtime API does";
    }
    return lines.stream()
        .filter(line -> !line.equals(last) && !line.equals(NO_SERVER))
        .findFirst()
        .map(line -> this + " says: " + line.substring(0, Math.min(line.length(), 200)))
        .orElse("");
  }

  private Socket connect() throws IOException {
    if (api instanceof UnixDomainSocketAddress unix) {
      return AFUNIXSocket.connectTo(AFUNIXSocketAddress.of(unix.getPath()));
    }
    InetSocketAddress name = (InetSocketAddress) api;
    Socket socket = new Socket();
    try {
      socket.connect(new InetSocketAddress(name.getHostString(), name.getPort()), ANSWER_MILLIS);
      return socket;
    } catch (IOException error) {
      socket.close();
      throw error;
    }
  }

  @Override
  public String toString() {
    return "HAProxy at "
        + (api instanceof InetSocketAddress name
            ? name.getHostString() + ":" + name.getPort()
            : api);
  }
}
