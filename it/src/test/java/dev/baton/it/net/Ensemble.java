package dev.baton.it.net;

import dev.baton.orchestrator.sandbox.Directories;
import dev.baton.orchestrator.sandbox.Processes;
import dev.baton.orchestrator.sandbox.Site;
import dev.baton.orchestrator.sandbox.Unchecked;
import dev.baton.orchestrator.sandbox.Waiting;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.zookeeper.server.quorum.QuorumPeerMain;

/**
 * Three ZooKeeper servers, each a process with an address of its own, timed as the playbooks do it.
 */
final class Ensemble implements AutoCloseable {
  static final int QUORUM_PORT = 2888;
  private static final int PORT = 2181;

  private final Path directory = Unchecked.get(() -> Files.createTempDirectory("zookeeper-"));
  private final List<Peer> peers;

  /** In this JVM's namespace, and started. */
  Ensemble(Network network) {
    this(localSites(network));
    start();
  }

  static List<Site> localSites(Network network) {
    return IntStream.rangeClosed(1, 3)
        .mapToObj(id -> new Site("zk" + id, network.addLocal(100 + id), PORT, List.of()))
        .toList();
  }

  /** On these hosts, and not started. */
  Ensemble(List<Site> sites) {
    peers =
        IntStream.range(0, sites.size())
            .mapToObj(i -> new Peer(sites.size() - i, sites.get(i)))
            .toList();
    peers.forEach(peer -> Unchecked.run(peer::configure));
  }

  /** Of two members that both start empty, the one with the higher id leads. */
  void startWithFirstLeading() {
    peers.subList(0, 2).forEach(Peer::start);
    Waiting.until("the first ZooKeeper leads", () -> peers.get(0).says("Mode: leader"));
    start();
  }

  void killOn(Site site) {
    peers.stream().filter(peer -> peer.site.equals(site)).forEach(Peer::kill);
  }

  void signalOn(Site site, String name) {
    for (Peer peer : peers) {
      if (peer.site.equals(site)) {
        Processes.run(new ProcessBuilder("kill", "-s", name, "" + peer.process.pid()));
      }
    }
  }

  Duration processorTime() {
    return peers.stream()
        .map(peer -> peer.process.info().totalCpuDuration().orElseThrow())
        .reduce(Duration.ZERO, Duration::plus);
  }

  List<String> addresses() {
    return peers.stream().map(peer -> peer.address).toList();
  }

  String connectString() {
    return addresses().stream()
        .map(address -> address + ":" + PORT)
        .collect(Collectors.joining(","));
  }

  /** Starts the members that are down, and does not wait. */
  void start() {
    peers.stream().filter(peer -> !peer.isRunning()).forEach(Peer::start);
  }

  void awaitWhole() {
    Waiting.until(
        "every ZooKeeper serves", () -> peers.stream().allMatch(peer -> peer.says("Mode: ")));
  }

  /** Kills the member that leads or one that follows. False if there is none. */
  boolean kill(boolean leader) {
    Optional<Peer> victim =
        peers.stream()
            .filter(peer -> peer.says(leader ? "Mode: leader" : "Mode: follower"))
            .findFirst();
    victim.ifPresent(Peer::kill);
    return victim.isPresent();
  }

  /** Leaves one member, which is no quorum. False if there was none already. */
  boolean killMajority() {
    List<Peer> running = peers.stream().filter(Peer::isRunning).toList();
    running.stream().skip(1).forEach(Peer::kill);
    return running.size() > 1;
  }

  void killAll() {
    peers.forEach(Peer::kill);
  }

  @Override
  public void close() {
    killAll();
    Directories.delete(directory);
  }

  private final class Peer {
    private final int id;
    private final Site site;
    private final String address;
    private final Path home;
    private Process process;

    Peer(int id, Site site) {
      this.id = id;
      this.site = site;
      this.address = site.address();
      this.home = directory.resolve("zk" + id);
    }

    void configure() throws IOException {
      Files.writeString(Files.createDirectory(home).resolve("myid"), "" + id);
      List<String> lines =
          new ArrayList<>(
              List.of(
                  "tickTime=250",
                  "initLimit=80",
                  "syncLimit=4",
                  "maxSessionTimeout=60000",
                  "cnxTimeout=1000",
                  "fastleader.maxNotificationInterval=1000",
                  "dataDir=" + home,
                  "clientPortAddress=" + address,
                  "clientPort=" + PORT,
                  "preAllocSize=1024",
                  "snapCount=20000",
                  "maxClientCnxns=0",
                  "commitProcessor.numWorkerThreads=0",
                  "nio.numWorkerThreads=0",
                  "admin.enableServer=false"));
      peers.forEach(
          peer ->
              lines.add("server." + peer.id + "=" + peer.address + ":" + QUORUM_PORT + ":3888"));
      Files.write(home.resolve("zoo.cfg"), lines);
    }

    void start() {
      process =
          Processes.start(
              site.command(
                  List.of(
                      System.getProperty("java.home") + "/bin/java",
                      "-Xms16m",
                      "-Xmx512m",
                      "-XX:TieredStopAtLevel=1",
                      "-XX:+UseSerialGC",
                      "-XX:-UsePerfData",
                      "-Djava.io.tmpdir=" + home,
                      "-Dzookeeper.jmx.log4j.disable=true",
                      "-cp",
                      System.getProperty("java.class.path"),
                      QuorumPeerMain.class.getName(),
                      home.resolve("zoo.cfg").toString())),
              home.resolve("zookeeper.log"));
    }

    boolean isRunning() {
      return process != null && process.isAlive();
    }

    void kill() {
      if (process != null) {
        Processes.kill(process);
      }
    }

    boolean says(String text) {
      try (Socket socket = new Socket()) {
        socket.connect(new InetSocketAddress(address, PORT), 1_000);
        socket.setSoTimeout(1_000);
        socket.getOutputStream().write("srvr".getBytes(StandardCharsets.UTF_8));
        return new String(socket.getInputStream().readAllBytes(), StandardCharsets.UTF_8)
            .contains(text);
      } catch (IOException down) {
        return false;
      }
    }
  }
}
