package dev.baton.orchestrator.cli;

import dev.baton.orchestrator.leader.Rehearsal;
import dev.baton.orchestrator.sandbox.Sandbox;
import dev.baton.orchestrator.sandbox.Site;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Run by the build, to load the classes that the JVM then archives for every command's start. */
final class Training {
  private Training() {}

  public static void main(String[] args) throws IOException {
    PrintStream silence = new PrintStream(OutputStream.nullOutputStream());
    System.setOut(silence);
    System.setErr(silence);
    Rehearsal.play();
    try (Sandbox sandbox = new Sandbox()) {
      // No server listens on that port, and the cluster has no record: each command fails late.
      String file =
          """
          {cluster: c, node: n, state_dir: state, zookeeper: {connect: '%s', secret: s},
           mysql: {host: %s, port: %s, password: p}}
          """
              .formatted(sandbox.zooKeeper().connectString(), Site.LOOPBACK, Site.freePort());
      Path config = Files.writeString(sandbox.directory().resolve("baton.yml"), file);
      for (String command : List.of("status", "daemon")) {
        Main.run(command, "--config", config.toString());
      }
    }
    System.exit(Main.run("--help"));
  }
}
