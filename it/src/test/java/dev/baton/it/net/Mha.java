package dev.baton.it.net;

import dev.baton.it.Releases;
import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Processes;
import dev.baton.orchestrator.sandbox.Sandbox;
import dev.baton.orchestrator.sandbox.Site;
import dev.baton.orchestrator.sandbox.Unchecked;
import dev.baton.orchestrator.sandbox.Waiting;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** An installed MHA, pinging as often as it can. It knows MySQL up to 8.0. */
final class Mha implements Contender {
  private Arena arena;
  private Site site;
  private Process manager;

  static boolean canRun() {
    return Files.exists(Path.of("/usr/bin/masterha_manager")) && Releases.underTest().is("8.0");
  }

  @Override
  public void start(Arena arena) {
    this.arena = arena;
    site = arena.addManagerHost();
    arena.addOptions(
        "default-authentication-plugin=mysql_native_password", "replica-net-timeout=4");
    arena.replicateLosslessly();
    Host first = arena.hosts().get(0);
    // It takes a server with no GTID yet for one that uses none.
    first.mysqld().execute("CREATE DATABASE first");
    arena
        .hosts()
        .forEach(
            host ->
                Waiting.until(
                    host + " has a GTID",
                    () -> host.mysqld().column("SHOW DATABASES").contains("first")));
    List<String> lines =
        new ArrayList<>(
            List.of(
                "[server default]",
                "ping_interval=1",
                "ssh_connection_timeout=1",
                "manager_workdir=" + arena.file("mha")));
    for (String prefix : List.of("", "repl_")) {
      lines.add(prefix + "user=" + Sandbox.ADMINISTRATOR);
      lines.add(prefix + "password=" + arena.sandbox.secret());
    }
    arena
        .hosts()
        .forEach(
            host ->
                lines.addAll(
                    List.of("[server_" + host + "]", "hostname=" + host.site().address())));
    Unchecked.run(() -> Files.write(arena.file("mha.cnf"), lines));
    manager = run("masterha_manager");
    Waiting.until(
        "MHA is on guard",
        () ->
            Unchecked.get(() -> Files.readString(arena.file("mha.log")))
                .contains("waiting until MySQL"));
  }

  @Override
  public void switchOver(Host from, Host to) {
    Processes.signal(manager, "TERM");
    manager.onExit().join();
    run(
        "masterha_master_switch",
        "--interactive=0",
        "--master_state=alive",
        "--orig_master_is_new_slave",
        "--new_master_host=" + to.site().address());
  }

  private Process run(String... words) {
    ProcessBuilder command =
        site.command(
            Stream.concat(Stream.of(words), Stream.of("--conf=" + arena.file("mha.cnf"))).toList());
    command.environment().put("PERL5OPT", "-Isrc/test/resources -MShortVersion");
    return arena.start(command, "mha.log");
  }
}
