package dev.baton.it;

import dev.baton.orchestrator.sandbox.Host;
import org.junit.jupiter.api.BeforeEach;

/** Tests on a cluster of three, whose hosts are named by their roles when a test begins. */
abstract class Roles {
  private final Cluster named;
  Host primary;
  Host a;
  Host b;

  Roles(Cluster named) {
    this.named = named;
  }

  @BeforeEach
  void nameTheHosts() {
    primary = named.primary();
    a = named.except(primary).get(0);
    b = named.except(primary).get(1);
  }
}
