package dev.baton.agent.store;

import dev.baton.policies.value.NodeName;
import org.apache.curator.utils.ZKPaths;

/** The znodes of one cluster. Daemons mirror everything under {@code live}. */
record Layout(String cluster) {
  static final String BASE = "/baton";

  String root() {
    return BASE + "/" + cluster;
  }

  /** Its version is the epoch. */
  String epoch() {
    return root() + "/epoch";
  }

  String history() {
    return root() + "/history";
  }

  String history(long id) {
    return history() + "/" + id;
  }

  String live() {
    return root() + "/live";
  }

  String record() {
    return live() + "/record";
  }

  String settings() {
    return live() + "/settings";
  }

  String pause() {
    return live() + "/pause";
  }

  String members() {
    return live() + "/members";
  }

  String member(NodeName node) {
    return members() + "/" + node;
  }

  /** Not under {@code live}: every daemon fetching every report would triple ZooKeeper's reads. */
  String reports() {
    return root() + "/reports";
  }

  String report(NodeName node) {
    return reports() + "/" + node;
  }

  String requests() {
    return live() + "/requests";
  }

  String election() {
    return live() + "/election";
  }

  static long sequence(String path) {
    return Long.parseLong(ZKPaths.extractSequentialSuffix(path));
  }
}
