package dev.baton.orchestrator.routing;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.baton.agent.Failure;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.store.Json;
import dev.baton.policies.recorded.Chore;
import dev.baton.policies.recorded.Operation;
import dev.baton.policies.value.NodeName;
import io.github.resilience4j.core.IntervalFunction;
import io.github.resilience4j.retry.Retry;
import io.github.resilience4j.retry.RetryConfig;
import java.io.IOException;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.time.Instant;
import java.util.Base64;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Posts alerts as JSON. */
final class Webhook {
  private static final int ANSWER_MILLIS = 5_000;

  /** About two minutes in all. */
  private static final Retry UNTIL_DELIVERED =
      Retry.of(
          "webhook",
          RetryConfig.<String>custom()
              .maxAttempts(9)
              .intervalFunction(IntervalFunction.ofExponentialBackoff(500, 2))
              .retryOnResult(failure -> !failure.isEmpty())
              .retryOnException(error -> false)
              .build());

  /**
   * What is posted.
   *
   * @param id the same in a repeated delivery
   * @param text under the name that chat services display
   */
  record Alert(
      String id,
      String cluster,
      String event,
      String text,
      String at,
      @Nullable NodeName primary,
      @Nullable Long term,
      @Nullable Long operationId) {}

  private final HostConfig config;

  Webhook(HostConfig config) {
    this.config = config;
  }

  /** Gives why it was given up, or "". {@code proveEpoch} runs before each attempt. */
  String send(Chore chore, Runnable proveEpoch) {
    Operation.Intent intent = chore.intent();
    return send(
        new Alert(
            config.cluster() + "-" + chore.term() + "-" + chore.id(),
            config.cluster(),
            chore.event(),
            config.cluster() + ": " + chore.text(),
            Instant.ofEpochMilli(chore.at()).toString(),
            chore.to(),
            chore.term(),
            intent == null ? null : intent.id()),
        proveEpoch);
  }

  String send(Alert alert, Runnable beforeAttempt) {
    byte[] body = Json.pretty(alert).getBytes(UTF_8);
    return UNTIL_DELIVERED.executeSupplier(
        () -> {
          beforeAttempt.run();
          return post(body);
        });
  }

  private String post(byte[] body) {
    URI url = URI.create(Objects.requireNonNull(config.traffic().webhook()).reveal());
    try {
      HttpURLConnection request = (HttpURLConnection) url.toURL().openConnection();
      try {
        request.setConnectTimeout(ANSWER_MILLIS);
        request.setReadTimeout(ANSWER_MILLIS);
        request.setInstanceFollowRedirects(false);
        request.setRequestProperty("Content-Type", "application/json");
        if (url.getUserInfo() != null) {
          request.setRequestProperty(
              "Authorization",
              "Basic " + Base64.getEncoder().encodeToString(url.getUserInfo().getBytes(UTF_8)));
        }
        request.setDoOutput(true);
        try (OutputStream out = request.getOutputStream()) {
          out.write(body);
        }
        int status = request.getResponseCode();
        return status / 100 == 2 ? "" : url.getHost() + " answers " + status;
      } finally {
        request.disconnect();
      }
    } catch (IOException error) {
      return url.getHost() + ": " + Failure.rootCause(error);
    }
  }
}
