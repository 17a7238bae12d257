package dev.baton.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Processes;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** What {@code baton status --json} printed. */
record Status(JsonNode json) {
  static final JsonMapper JSON = new JsonMapper();

  static Status of(Processes.Result result) {
    assertThat(result.out()).as("the output of %s", result).startsWith("{");
    Status status = new Status(JSON.readTree(result.out()));
    assertThat(result.status()).as("the exit status").isEqualTo(status.healthy() ? 0 : 1);
    return status;
  }

  boolean healthy() {
    return json.required("healthy").asBoolean();
  }

  String text(String key) {
    return json.required(key).asString();
  }

  long term() {
    return json.required("term").asLong();
  }

  int waitCount() {
    return json.required("wait_count").asInt();
  }

  boolean ready() {
    return json.requiredAt("/failover/ready").asBoolean();
  }

  String candidate() {
    return json.at("/failover/candidate").asString("");
  }

  String blockers() {
    return json.requiredAt("/failover/blockers").toString();
  }

  String problems() {
    return json.required("problems").toString();
  }

  String notes() {
    return json.required("notes").toString();
  }

  JsonNode node(Host host) {
    return json.required("nodes")
        .valueStream()
        .filter(node -> node.required("name").asString().equals(host.name()))
        .findAny()
        .orElseThrow(() -> new AssertionError(host + " is not in " + json));
  }

  String role(Host host) {
    return node(host).required("role").asString();
  }

  String problems(Host host) {
    return node(host).required("problems").toString();
  }

  boolean acks(Host host) {
    return node(host).required("acker").asBoolean();
  }
}
