package dev.baton.it;

import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests on three hosts with the usual settings. */
abstract class ThreeHosts extends Roles {
  @RegisterExtension static final Cluster cluster = Cluster.of(3);

  ThreeHosts() {
    super(cluster);
  }
}
