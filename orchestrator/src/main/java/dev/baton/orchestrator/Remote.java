package dev.baton.orchestrator;

import dev.baton.agent.Failure;
import dev.baton.agent.mysql.Endpoint;
import dev.baton.agent.mysql.Errors;
import dev.baton.agent.mysql.Inspections;
import dev.baton.agent.mysql.Line;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Spelling;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;

/** A command's connection to one server, whose errors end the command with one line. */
final class Remote implements AutoCloseable {
  private final Line line;

  Remote(Endpoint endpoint) {
    line = new Line("remote", endpoint);
  }

  NodeName name() {
    return line.endpoint().member().name();
  }

  /** Begins the call, and gives what waits for its result. */
  <T> Supplier<T> start(long millis, Line.Call<T> call) {
    CompletableFuture<T> result = line.submit(millis, call);
    return () -> {
      try {
        return result.join();
      } catch (CompletionException error) {
        throw error.getCause() instanceof SQLException sql
            ? Errors.failure(line.endpoint(), sql)
            : Failure.failed(Errors.explain(line.endpoint(), error));
      }
    };
  }

  <T> T call(long millis, Line.Call<T> call) {
    return start(millis, call).get();
  }

  void run(long millis, Line.Task task) {
    call(
        millis,
        session -> {
          task.on(session);
          return true;
        });
  }

  /** Refuses unless the account has these privileges on everything. */
  void require(String purpose, String... privileges) {
    List<String> missing = new ArrayList<>(List.of(privileges));
    missing.removeAll(
        call(10_000, session -> Inspections.privileges(session, line.endpoint().user())));
    if (!missing.isEmpty()) {
      throw Failure.refused(
          purpose
              + " needs "
              + Spelling.list(missing)
              + " for '"
              + line.endpoint().user()
              + "' on "
              + name()
              + "; run 'baton init' there again");
    }
  }

  @Override
  public void close() {
    line.close();
  }
}
