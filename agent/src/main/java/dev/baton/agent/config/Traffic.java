package dev.baton.agent.config;

import dev.baton.policies.recorded.Chore;
import dev.baton.policies.value.Durations;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The part of a host's file that says how the world outside MySQL learns of a new primary.
 *
 * @param proxies HAProxy's runtime APIs, unresolved
 * @param home where hooks run: the directory of the file
 * @param webhook a secret, since such URLs usually carry a token
 */
public record Traffic(
    List<SocketAddress> proxies,
    String backend,
    @Nullable Address virtualIp,
    Map<Chore.Kind, String> hooks,
    long hookMillis,
    Path home,
    @Nullable Secret webhook) {
  private static final String OCTET = "(25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)";
  private static final Pattern CIDR =
      Pattern.compile("(" + OCTET + "\\.){3}" + OCTET + "/(3[0-2]|[12]\\d|[89])");

  private static final List<Chore.Kind> HOOKS =
      List.of(
          Chore.Kind.BEFORE_PROMOTION,
          Chore.Kind.FENCE,
          Chore.Kind.AFTER_PROMOTION,
          Chore.Kind.AFTER_ABORT);

  static final List<String> KEYS =
      List.of(
          "haproxy.runtime_api",
          "haproxy.backend",
          "virtual_ip.address",
          "virtual_ip.interface",
          "hooks.before_promotion",
          "hooks.fence",
          "hooks.after_promotion",
          "hooks.after_abort",
          "hooks.timeout",
          "alerts.webhook",
          "alerts.webhook_file");

  /** With no {@code device}, the address goes on the interface that is in its subnet. */
  public record Address(String ip, int prefix, @Nullable String device) {
    @Override
    public String toString() {
      return ip + "/" + prefix;
    }
  }

  static Traffic read(YamlFile file) {
    Map<Chore.Kind, String> hooks = new EnumMap<>(Chore.Kind.class);
    for (Chore.Kind hook : HOOKS) {
      file.optional("hooks." + name(hook), String::strip).ifPresent(line -> hooks.put(hook, line));
    }
    String device = file.optional("virtual_ip.interface", Traffic::word).orElse(null);
    Optional<Address> address = file.optional("virtual_ip.address", text -> address(text, device));
    if (device != null && address.isEmpty()) {
      throw file.wrong("virtual_ip.address is missing");
    }
    return new Traffic(
        file.optional("haproxy.runtime_api", Traffic::proxies).orElse(List.of()),
        file.optional("haproxy.backend", Traffic::word).orElse("primary"),
        address.orElse(null),
        hooks,
        file.optional("hooks.timeout", Traffic::timeout).orElse(10_000L),
        file.resolve("."),
        webhook(file));
  }

  public static String name(Chore.Kind hook) {
    return hook.name().toLowerCase(Locale.ROOT);
  }

  /** The chores that a promotion led from this host comes with. */
  public Set<Chore.Kind> chores() {
    Set<Chore.Kind> kinds = EnumSet.noneOf(Chore.Kind.class);
    kinds.addAll(hooks.keySet());
    if (!proxies.isEmpty()) {
      kinds.add(Chore.Kind.ROUTE);
    }
    if (webhook != null) {
      kinds.add(Chore.Kind.ALERT);
    }
    return kinds;
  }

  private static List<SocketAddress> proxies(String text) {
    return Arrays.stream(text.split(",", -1)).map(one -> proxy(one.strip())).distinct().toList();
  }

  private static SocketAddress proxy(String text) {
    if (text.startsWith("/")) {
      return UnixDomainSocketAddress.of(text);
    }
    Matcher match = HostConfig.ADDRESS.matcher(text);
    if (!match.matches() || match.group(2) == null) {
      throw new IllegalArgumentException(
          "'" + text + "' is neither HOST:PORT nor a socket's full path; write lb1:9999,lb2:9999");
    }
    return InetSocketAddress.createUnresolved(
        match.group(1), HostConfig.number(match.group(2), 1, 65_535));
  }

  /** It becomes a word of a command. */
  private static String word(String text) {
    if (!text.strip().matches("\\w[\\w.:-]{0,63}")) {
      throw new IllegalArgumentException(
          "'" + text + "' is not a name of at most 64 letters, digits and . : _ -");
    }
    return text.strip();
  }

  private static Address address(String text, @Nullable String device) {
    if (!CIDR.matcher(text.strip()).matches()) {
      throw new IllegalArgumentException(
          "'" + text + "' is not an IPv4 address with its prefix length, such as 10.0.0.100/24");
    }
    String[] parts = text.strip().split("/", 2);
    return new Address(parts[0], Integer.parseInt(parts[1]), device);
  }

  private static long timeout(String text) {
    long millis = Durations.parseMillis(text);
    if (millis < 100 || millis > 600_000) {
      throw new IllegalArgumentException(text + " is outside 100ms to 10m");
    }
    return millis;
  }

  private static @Nullable Secret webhook(YamlFile file) {
    Optional<Secret> inline = file.optional("alerts.webhook", Traffic::url);
    Optional<Secret> stored =
        file.optional(
            "alerts.webhook_file", name -> url(HostConfig.firstLine(file.resolve(name)).reveal()));
    if (inline.isPresent() && stored.isPresent()) {
      throw file.wrong("give only one of alerts.webhook and alerts.webhook_file");
    }
    return inline.or(() -> stored).orElse(null);
  }

  private static Secret url(String text) {
    String advice = "this is not a URL such as https://HOST/PATH";
    try {
      URI url = new URI(text.strip());
      if (url.getHost() == null
          || url.getPort() > 65_535
          || !String.valueOf(url.getScheme()).matches("https?")) {
        throw new IllegalArgumentException(advice);
      }
      return new Secret(url.toString());
    } catch (URISyntaxException malformed) {
      throw new IllegalArgumentException(advice, malformed);
    }
  }
}
