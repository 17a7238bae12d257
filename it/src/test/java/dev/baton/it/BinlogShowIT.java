package dev.baton.it;

import static dev.baton.it.Outcomes.FAILED;
import static dev.baton.it.Outcomes.WRONG_USAGE;
import static dev.baton.it.Outcomes.assertEnded;
import static dev.baton.it.Outcomes.assertOneLine;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.orchestrator.sandbox.Processes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code binlog show} on a stored log, with no configuration and no server. */
class BinlogShowIT {
  private static final Path LOG = Path.of("../agent/src/test/resources/binlog/mysql-8.4.000002");
  @TempDir Path scratch;

  private static Processes.Result show(Path log, String... options) {
    ProcessBuilder command =
        new ProcessBuilder(System.getProperty("baton.launcher"), "binlog", "show", log.toString());
    command.command().addAll(List.of(options));
    return Processes.run(command);
  }

  private static List<Long> starts(String... options) {
    String[] all = Arrays.copyOf(options, options.length + 1);
    all[options.length] = "--json";
    return Status.JSON
        .readTree(show(LOG, all).out())
        .valueStream()
        .map(transaction -> transaction.required("start").asLong())
        .toList();
  }

  @Test
  void listsStatementsAndOnRequestRows() {
    assertThat(show(LOG).out())
        .contains("[shop] CREATE TABLE t", "xa-prepare")
        .doesNotContain("@2=");
    assertEnded(show(LOG, "--rows"), 0, "(partial image)", "after  @2='minimal'", "@2='nine'");
  }

  @Test
  void filters() {
    List<Long> all = starts();
    assertThat(starts("--start-position", "" + all.get(2), "--stop-position", "" + all.get(4)))
        .isEqualTo(all.subList(2, 4));
    assertThat(starts("--table", "shop.m")).containsExactly(all.get(2), all.get(4));
    assertThat(starts("--gtids", "aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa:1-5000000000"))
        .containsExactly(all.get(9));
    assertThat(starts("--since", "2027-01-03 02:44:21+01:00", "--until", "2027-01-04"))
        .isEqualTo(all);
    assertThat(starts("--since", "2027-01-03 01:44:22")).isEmpty();
    assertThat(starts("--largest", "1")).containsExactly(all.get(8));
  }

  @Test
  void namesDamageAndATornTail() throws IOException {
    byte[] bytes = Files.readAllBytes(LOG);
    Path torn = Files.write(scratch.resolve("torn"), Arrays.copyOf(bytes, 3_900));
    assertOneLine(show(torn), 0, "ends inside what begins at offset 3803");
    assertOneLine(show(LOG, "--start-position", "3805"), FAILED, "does an event begin there?");
    bytes[3_820] ^= 1;
    assertOneLine(
        show(Files.write(scratch.resolve("bad"), bytes)), FAILED, "offset 3803", "checksum");
  }

  @Test
  void refusesBadInput() {
    assertOneLine(show(scratch.resolve("none")), WRONG_USAGE, "none");
    assertOneLine(show(LOG, "--since", "yesterday"), WRONG_USAGE, "--since");
    assertOneLine(show(LOG, "--gtids", "5"), WRONG_USAGE, "--gtids");
    assertOneLine(show(LOG, "--largest", "0"), WRONG_USAGE, "--largest");
  }
}
