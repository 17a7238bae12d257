package dev.baton.agent.config;

import dev.baton.agent.Failure;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.value.Durations;
import dev.baton.policies.value.NodeName;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One host's file.
 *
 * @param socket where {@code init} logs in, if not over TCP
 * @param optionFile where {@code init} writes the boot settings of MySQL 5.7
 */
public record HostConfig(
    String cluster,
    Member member,
    Path stateDir,
    String zookeeper,
    Secret zookeeperSecret,
    int sessionMillis,
    @Nullable Path socket,
    @Nullable Path optionFile,
    String user,
    Secret password,
    HttpConfig http,
    Traffic traffic,
    Security security) {

  private static final Pattern HOST = Pattern.compile("[A-Za-z0-9._:%-]{1,255}");
  static final Pattern ADDRESS =
      Pattern.compile("(\\[[0-9A-Fa-f:.%]+]|[A-Za-z0-9._-]+)(?::(\\d+))?");

  public static final List<String> KEYS =
      Stream.of(
              List.of(
                  "cluster",
                  "node",
                  "state_dir",
                  "zone",
                  "priority",
                  "never_promote",
                  "replicate_from",
                  "zookeeper.connect",
                  "zookeeper.secret",
                  "zookeeper.secret_file",
                  "zookeeper.session_timeout",
                  "mysql.host",
                  "mysql.port",
                  "mysql.socket",
                  "mysql.option_file",
                  "mysql.user",
                  "mysql.password",
                  "mysql.password_file",
                  "http.listen",
                  "http.token_file",
                  "http.tls_cert",
                  "http.tls_key"),
              Traffic.KEYS,
              Security.KEYS)
          .flatMap(List::stream)
          .toList();

  public static HostConfig read(Path path) {
    YamlFile file = new YamlFile(path, KEYS);
    Member member =
        new Member(
            file.required("node", HostConfig::name),
            file.required("mysql.host", HostConfig::host),
            file.optional("mysql.port", text -> number(text, 1, 65_535)).orElse(3306),
            file.optional("zone", text -> name(text).value()).orElse(""),
            file.optional("priority", text -> number(text, -1_000, 1_000)).orElse(0),
            file.optional("never_promote", HostConfig::flag).orElse(false),
            file.optional("replicate_from", HostConfig::name).orElse(null));
    if (member.name().equals(member.upstream())) {
      throw file.wrong("replicate_from names this node itself");
    }
    return new HostConfig(
        file.required("cluster", text -> name(text).value()),
        member,
        file.optional("state_dir", file::resolve).orElse(Path.of("/var/lib/baton")),
        file.required("zookeeper.connect", HostConfig::ensemble),
        secret(file, "zookeeper.secret"),
        file.optional("zookeeper.session_timeout", HostConfig::session).orElse(3_000),
        file.optional("mysql.socket", file::resolve).orElse(null),
        file.optional("mysql.option_file", file::resolve).orElse(null),
        file.optional("mysql.user", HostConfig::user).orElse("baton"),
        secret(file, "mysql.password"),
        HttpConfig.read(file),
        Traffic.read(file),
        Security.read(file));
  }

  public NodeName node() {
    return member.name();
  }

  static Secret secret(YamlFile file, String key) {
    Optional<Secret> inline = file.optional(key, Secret::new);
    Optional<Secret> stored = file.optional(key + "_file", name -> firstLine(file.resolve(name)));
    if (inline.isPresent() == stored.isPresent()) {
      throw file.wrong("give exactly one of " + key + " and " + key + "_file");
    }
    return inline.or(() -> stored).orElseThrow();
  }

  static Secret firstLine(Path path) {
    try (Stream<String> lines = Files.lines(path)) {
      String line = lines.findFirst().orElse("").replaceFirst("^\uFEFF", "");
      if (line.isEmpty()) {
        throw new IllegalArgumentException("the first line of " + path + " is empty");
      }
      return new Secret(line);
    } catch (IOException | UncheckedIOException unreadable) {
      throw new IllegalArgumentException(
          "cannot read " + path + " as UTF-8 text: " + Failure.rootCause(unreadable), unreadable);
    }
  }

  private static NodeName name(String text) {
    return new NodeName(text.strip());
  }

  private static String user(String text) {
    String user = name(text).value();
    // Baton may lock and unlock any account with the replicas' prefix.
    if (user.length() > 32 || user.startsWith("baton_") || user.startsWith("baton.")) {
      throw new IllegalArgumentException(
          "use at most 32 characters, and do not begin with 'baton_' or 'baton.'");
    }
    return user;
  }

  private static String host(String text) {
    String host = text.strip().replaceAll("^\\[|]$", "");
    if (!HOST.matcher(host).matches() || host.chars().filter(c -> c == ':').count() == 1) {
      throw new IllegalArgumentException(
          "'" + text + "' is not a host name or address; the port goes in mysql.port");
    }
    // A replica takes "localhost" to mean its own Unix socket.
    return host.equalsIgnoreCase("localhost") ? "127.0.0.1" : host;
  }

  private static String ensemble(String text) {
    String connect = text.replaceAll("\\s*,\\s*", ",").strip();
    String[] serversAndRoot = connect.split("/", 2);
    for (String server : serversAndRoot[0].split(",", -1)) {
      Matcher match = ADDRESS.matcher(server);
      if (!match.matches()) {
        throw new IllegalArgumentException(
            "'" + server + "' is not HOST:PORT; write a list such as zk1:2181,zk2:2181,zk3:2181");
      }
      if (match.group(2) != null) {
        number(match.group(2), 1, 65_535);
      }
    }
    if (serversAndRoot.length == 2
        && !serversAndRoot[1].matches("([\\w-][\\w.-]*(/[\\w-][\\w.-]*)*)?")) {
      throw new IllegalArgumentException("'/" + serversAndRoot[1] + "' is not a ZooKeeper path");
    }
    return connect;
  }

  private static int session(String text) {
    long millis = Durations.parseMillis(text);
    if (millis < 1_000 || millis > 60_000) {
      throw new IllegalArgumentException(text + " is outside 1s to 1m");
    }
    return (int) millis;
  }

  static int number(String text, int least, int most) {
    if (text.strip().matches("[+-]?\\d{1,9}")) {
      int number = Integer.parseInt(text.strip());
      if (number >= least && number <= most) {
        return number;
      }
    }
    throw new IllegalArgumentException(
        "'" + text + "' is not a whole number from " + least + " to " + most);
  }

  private static boolean flag(String text) {
    return switch (text.strip().toLowerCase(Locale.ROOT)) {
      case "true", "yes", "on" -> true;
      case "false", "no", "off" -> false;
      default -> throw new IllegalArgumentException("'" + text + "' is neither true nor false");
    };
  }
}
