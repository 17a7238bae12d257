package dev.baton.agent.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.baton.agent.Failure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HostConfigTest {
  private static final String FILE =
      """
      cluster: shop
      node: db1
      zookeeper:
        connect: zk1:2181, zk2:2181
        secret: hunter2
      mysql:
        host: db1.example.com
        port: 3307
        password: 007
      """;

  @TempDir Path directory;

  private HostConfig read(String text) throws IOException {
    return HostConfig.read(Files.writeString(directory.resolve("baton.yml"), text));
  }

  private Failure refusal(String text) {
    Failure failure = catchThrowableOfType(Failure.class, () -> read(text));
    assertThat(failure.status()).isEqualTo(Failure.USAGE);
    assertThat(failure.getMessage()).doesNotContain("hunter2").hasLineCount(1);
    return failure;
  }

  @Test
  void readsAFileHoweverItWasSaved() throws IOException {
    for (String text :
        List.of(
            FILE,
            "\uFEFF" + FILE.replace("\n", "\r\n"),
            FILE.replace("3307", "\" 3307\"").replace(": ", ":    ").replace("\n", "  \n\n"),
            "---\n" + FILE.replace("\n", " # note\n") + "http:\n")) {
      HostConfig config = read(text);
      assertThat(config.member().address()).isEqualTo("db1.example.com:3307");
      assertThat(config.zookeeper()).isEqualTo("zk1:2181,zk2:2181");
      assertThat(config.password().reveal()).isEqualTo("007");
      assertThat(config.toString()).doesNotContain("hunter2");
    }
  }

  @Test
  void takesASecretFromTheFirstLineOfAFileBesideIt() throws IOException {
    Files.writeString(directory.resolve("pw"), "\uFEFFpass word\r\n");
    assertThat(read(FILE.replace("password: 007", "password_file: pw")).password().reveal())
        .isEqualTo("pass word");
  }

  @Test
  void bracketsAnIpv6Address() throws IOException {
    assertThat(read(FILE.replace("db1.example.com", "'[::1]'")).member().address())
        .isEqualTo("[::1]:3307");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          port: 3307      | prot: 3307            | line 8: unknown key 'mysql.prot'; did you mean mysql.port?
          zookeeper:      | zookeper:             | line 3: unknown key 'zookeper'; did you mean zookeeper?
          node: db1       | port: 1               | line 2: unknown key 'port'; did you mean mysql.port?
          port: 3307      | port: 70000           | line 8: mysql.port: '70000' is not a whole number from 1 to 65535
          port: 3307      | host: other           | line 8: mysql.host is given twice
          node: db1       | node: db/1            | line 2: node: 'db/1' is not a valid name
          node: db1       | zone: a               | node is missing
          .com            | .com:3306             | the port goes in mysql.port
          zk2:2181        | zk2:x                 | 'zk2:x' is not HOST:PORT
          port: 3307      | password_file: /nil   | line 8: mysql.password_file: cannot read /nil
          password: 007   | user: dba             | give exactly one of mysql.password and mysql.password_file
          secret: hunter2 | secret: hunter2: x    | line 5: not valid YAML
          secret: hunter2 | secret: *hunter2      | line 5: not valid YAML
          secret: hunter2 | secret: [hunter2]     | line 5: zookeeper.secret takes a single value
          secret: hunter2 | secret:hunter2        | not valid YAML
          """)
  void namesWhatIsWrong(String right, String wrong, String message) {
    assertThat(refusal(FILE.replace(right, wrong))).hasMessageContaining(message);
  }

  @Test
  void refusesAnEmptyOrHugeFile() {
    assertThat(refusal("")).hasMessageContaining("holds no 'key: value' lines");
    assertThat(refusal(FILE + "#".repeat(1 << 20))).hasMessageContaining("larger than 1 MiB");
  }
}
