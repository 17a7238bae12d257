package dev.baton.it.net;

import dev.baton.orchestrator.sandbox.Host;

/** What a benchmark does to the primary. */
enum Blow {
  SWITCHOVER("switchover"),
  CRASH("mysqld crash"),
  HOST_LOSS("host lost"),
  FREEZE("mysqld frozen"),
  PARTITION("partition"),
  TWO_HOSTS("both hosts lost");

  final String title;

  Blow(String title) {
    this.title = title;
  }

  void strike(Arena arena, Contender contender, Host primary) {
    switch (this) {
      case SWITCHOVER -> contender.switchOver(primary, arena.except(primary).get(0));
      case CRASH -> {
        primary.mysqld().kill();
        contender.toldOfCrash(primary);
      }
      case HOST_LOSS -> arena.lose(primary);
      case FREEZE -> primary.mysqld().freeze();
      case PARTITION -> arena.network.isolate(primary);
      case TWO_HOSTS ->
          arena.lose(primary, ((BatonContender) contender).watcher().leader().orElseThrow());
    }
  }
}
