package dev.baton.it.net;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@Tag("net")
@ExtendWith(NeedsNamespaces.class)
class SoakIT {
  @Test
  void randomFaultsLoseNoWriteAndMakeNoSecondPrimary() {
    new Soak().run();
  }
}
