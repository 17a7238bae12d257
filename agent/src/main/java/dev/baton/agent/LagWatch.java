package dev.baton.agent;

import dev.baton.agent.mysql.Endpoint;
import dev.baton.agent.mysql.Line;
import dev.baton.agent.mysql.Workloads;
import dev.baton.policies.host.LagMeter;
import dev.baton.policies.observed.Channel;
import dev.baton.policies.observed.Lagging;
import dev.baton.policies.observed.Snapshot;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Finds out why this host's replica lags. It asks the server nothing while there is no lag. */
final class LagWatch implements AutoCloseable {
  private static final long READ_MILLIS = 500;

  private final Line line;
  private final LagMeter meter = new LagMeter();
  private volatile @Nullable Lagging lagging;

  LagWatch(Endpoint endpoint) {
    line = new Line("workload", endpoint);
  }

  @Nullable Lagging lagging() {
    return lagging;
  }

  void look(@Nullable Long lagMillis, @Nullable Snapshot snapshot) throws InterruptedException {
    Channel channel = snapshot == null ? null : snapshot.channel();
    if (lagMillis == null || lagMillis < LagMeter.NOTABLE_MILLIS || channel == null) {
      meter.reset();
      lagging = null;
      return;
    }
    try {
      lagging =
          meter.read(
              Threads.uptime(),
              lagMillis,
              channel,
              line.call(READ_MILLIS, Workloads::read),
              saturation());
    } catch (SQLException unknown) {
      lagging = null;
    }
  }

  private static double saturation() {
    try {
      return Double.parseDouble(Files.readString(Path.of("/proc/loadavg")).split(" ", 2)[0])
          / Runtime.getRuntime().availableProcessors();
    } catch (IOException unknown) {
      return 0;
    }
  }

  @Override
  public void close() {
    line.close();
  }
}
