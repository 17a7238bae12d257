package dev.baton.agent.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.agent.Failure;
import dev.baton.policies.recorded.Chore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TrafficAndSecurityTest {
  private static final String FILE =
      """
      cluster: shop
      node: db1
      zookeeper: {connect: zk1, secret: s}
      mysql: {host: db1, password: p}
      """;

  @TempDir Path directory;

  private HostConfig read(String more) throws IOException {
    return HostConfig.read(Files.writeString(directory.resolve("baton.yml"), FILE + more));
  }

  @Test
  void nothingIsAskedForByDefault() throws IOException {
    HostConfig config = read("");
    assertThat(config.traffic().chores()).isEmpty();
    assertThat(config.traffic().virtualIp()).isNull();
    assertThat(config.security()).isEqualTo(new Security(null, null, null, null, null));
  }

  @Test
  void eachSectionAsksForItsChore() throws IOException {
    Files.writeString(directory.resolve("url"), "\uFEFFhttps://chat.example.com/t0ken\r\n");
    HostConfig config =
        read(
            """
            haproxy: {runtime_api: "lb1:9999, [::1]:9999, /run/haproxy.sock"}
            hooks: {fence: ./off "$BATON_OLD_HOST"}
            alerts: {webhook_file: url}
            """);
    assertThat(config.traffic().proxies()).hasSize(3);
    assertThat(config.traffic().chores())
        .containsExactly(Chore.Kind.FENCE, Chore.Kind.ROUTE, Chore.Kind.ALERT);
    assertThat(config.toString()).doesNotContain("t0ken");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          haproxy.runtime_api: lb1                | neither HOST:PORT nor
          haproxy.runtime_api: lb1:70000          | from 1 to 65535
          haproxy.backend: a;disable frontend b   | is not a name
          virtual_ip.address: 10.0.0.100          | with its prefix length
          virtual_ip.address: 10.0.0.256/24       | with its prefix length
          virtual_ip.interface: eth0              | virtual_ip.address is missing
          virtual_ip.interface: --help            | is not a name
          hooks.timeout: 1h                       | outside 100ms to 10m
          alerts.webhook: chat.example.com/t0ken  | not a URL
          alerts.webhook: https://a b/t0ken       | not a URL
          mysql.tls_verify: ca                    | needs mysql.tls_ca
          mysql.tls_ca: absent.pem                | cannot read
          mysql.tls_ca: baton.yml                 | does not hold a PEM certificate
          zookeeper.tls_ca: damaged.pem           | must hold PEM certificates only
          zookeeper.tls_identity: damaged.pem     | PKCS#8
          mysql.next_password_file: absent        | cannot read
          """)
  void aWrongValueIsNamed(String line, String mention) throws IOException {
    Files.writeString(directory.resolve("damaged.pem"), "-----BEGIN CERTIFICATE-----\nAAAA\n");
    assertThatThrownBy(() -> read(line))
        .isInstanceOf(Failure.class)
        .hasMessageContaining(mention)
        .hasMessageNotContaining("t0ken");
  }
}
