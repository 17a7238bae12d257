package dev.baton.policies.sim;

import dev.baton.policies.recorded.Durability;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.value.NodeName;
import dev.baton.policies.value.Spelling;
import java.util.List;

/** What a host is like before Baton adopts it: {@code is HOST TRAIT [VALUE]}. */
final class Traits {
  private Traits() {}

  static void give(Cluster cluster, Host host, List<String> words) {
    Mysqld mysqld = host.mysqld;
    Member old = host.member;
    String zone = old.zone();
    int priority = old.priority();
    boolean neverPromote = old.neverPromote();
    NodeName upstream = old.upstream();
    switch (words.get(0)) {
      case "delayed" -> mysqld.replication.delayed = true;
      case "filtered" -> mysqld.filtered = true;
      case "logging-statements" -> mysqld.logsStatements = true;
      case "acking" -> mysqld.replication.ackEnabled = true;
      case "waiting-for" -> mysqld.waitCount = Integer.parseInt(words.get(1));
      case "running-events" -> mysqld.eventsEnabled = true;
      case "series" -> mysqld.series = Integer.parseInt(words.get(1));
      case "surviving" -> mysqld.durability = Spelling.parse(Durability.class, words.get(1));
      case "in-zone" -> zone = words.get(1);
      case "priority" -> priority = Integer.parseInt(words.get(1));
      case "never-promote" -> neverPromote = true;
      case "below" -> upstream = cluster.host(words.get(1)).name;
      default -> throw new IllegalArgumentException("unknown trait: " + words.get(0));
    }
    host.member =
        new Member(host.name, old.host(), old.port(), zone, priority, neverPromote, upstream);
  }
}
