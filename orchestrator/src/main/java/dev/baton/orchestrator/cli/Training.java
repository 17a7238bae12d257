package dev.baton.orchestrator.cli;

import dev.baton.agent.Agent;
import dev.baton.agent.store.View;
import dev.baton.orchestrator.Overview;
import dev.baton.orchestrator.Status;
import dev.baton.orchestrator.leader.Rehearsal;
import dev.baton.orchestrator.sandbox.Sandbox;
import dev.baton.orchestrator.sandbox.Site;
import dev.baton.policies.leader.World;
import java.io.File;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;

/** Run by the build, to load the classes that the JVM then archives for every command's start. */
final class Training {
  private Training() {}

  public static void main(String[] args) throws Exception {
    PrintStream silence = new PrintStream(OutputStream.nullOutputStream());
    System.setOut(silence);
    System.setErr(silence);
    View.prepare();
    Rehearsal.play();
    Status status = Status.of("c", new Overview(Rehearsal.atRest(), null, Map.of()));
    StatusPage.print(status);
    Text.json(status);
    for (Class<?> module : List.of(World.class, Agent.class, Main.class)) {
      loadAllBeside(module);
    }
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

  /** From a jar each takes half a millisecond, and a failover is the first use of many. */
  private static void loadAllBeside(Class<?> member) throws Exception {
    URI place = member.getProtectionDomain().getCodeSource().getLocation().toURI();
    try (JarFile jar = new JarFile(new File(place))) {
      for (String entry : jar.stream().map(JarEntry::getName).toList()) {
        if (entry.endsWith(".class")) {
          Class.forName(
              entry.replace(".class", "").replace('/', '.'), false, member.getClassLoader());
        }
      }
    }
  }
}
