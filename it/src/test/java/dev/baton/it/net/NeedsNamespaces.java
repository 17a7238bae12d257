package dev.baton.it.net;

import java.util.Optional;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Leaves a test out, aloud, where there are no namespaces. CI may not leave it out. */
final class NeedsNamespaces implements ExecutionCondition {
  @Override
  public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
    Optional<String> obstacle = Namespaces.obstacle();
    if (obstacle.isEmpty()) {
      return ConditionEvaluationResult.enabled("in private namespaces");
    }
    if (Boolean.parseBoolean(System.getenv("CI"))) {
      throw new IllegalStateException("CI must run the network tests, but " + obstacle.get());
    }
    System.err.println(
        "LEFT OUT: the network tests of " + context.getDisplayName() + ", as " + obstacle.get());
    return ConditionEvaluationResult.disabled(obstacle.get());
  }
}
