package dev.baton.it.net;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Processes;
import dev.baton.orchestrator.sandbox.Sandbox;
import java.util.stream.Stream;

/** sysbench's write-only transactions, as many as a server will take. */
final class Oltp {
  private Oltp() {}

  static void prepare(Arena arena, Host primary) {
    Processes.Result result = Processes.run(command(arena, primary, "prepare"));
    assertThat(result.status()).as("%s", result).isZero();
  }

  static ProcessBuilder command(Arena arena, Host primary, String... words) {
    Stream<String> common =
        Stream.of(
            "sysbench",
            "oltp_write_only",
            "--threads=16",
            "--tables=4",
            "--table-size=10000",
            "--rand-type=uniform",
            "--mysql-db=shop",
            "--mysql-host=" + primary.site().address(),
            "--mysql-user=" + Sandbox.ADMINISTRATOR,
            "--mysql-password=" + arena.sandbox.secret());
    return new ProcessBuilder(Stream.concat(common, Stream.of(words)).toList());
  }
}
