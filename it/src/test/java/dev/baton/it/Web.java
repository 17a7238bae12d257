package dev.baton.it;

import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Unchecked;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** A client of the daemons' HTTP ports. */
public final class Web {
  private static final HttpClient CLIENT =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private Web() {}

  /** The status is 0 if nothing answered. */
  public record Answer(int status, String body) {
    JsonNode json() {
      return Status.JSON.readTree(body);
    }
  }

  /** Headers come as names and values in turn. */
  static Answer send(String method, String url, String body, String... headers) {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create(url))
            .timeout(Duration.ofSeconds(60))
            .method(method, HttpRequest.BodyPublishers.ofString(body));
    for (int i = 0; i < headers.length; i += 2) {
      request.setHeader(headers[i], headers[i + 1]);
    }
    return CLIENT
        .sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
        .thenApply(response -> new Answer(response.statusCode(), response.body()))
        .exceptionally(error -> new Answer(0, error.toString()))
        .join();
  }

  public static Answer get(Host host, String path, String... headers) {
    return send("GET", "http://" + host.http() + path, "", headers);
  }

  /** The statuses of {@code /primary}, {@code /replica} and {@code /health}. */
  public static List<Integer> checks(Host host) {
    return Stream.of("/primary", "/replica", "/health")
        .map(path -> get(host, path).status())
        .toList();
  }

  static String token(Host host) {
    return Unchecked.get(
            () -> Files.readString(host.configFile().resolveSibling("state/http.token")))
        .strip();
  }

  static Answer api(Host host, String path) {
    return get(host, "/api/v1/" + path, "Authorization", "Bearer " + token(host));
  }

  /** With the token and the JSON type, unless the headers replace them. */
  static Answer post(Host host, String path, String body, String... headers) {
    Stream<String> usual =
        Stream.of("Authorization", "Bearer " + token(host), "Content-Type", "application/json");
    return send(
        "POST",
        "http://" + host.http() + "/api/v1/" + path,
        body,
        Stream.concat(usual, Stream.of(headers)).toArray(String[]::new));
  }
}
