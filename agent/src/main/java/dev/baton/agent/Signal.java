package dev.baton.agent;

import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** Wakes one waiting thread. Raised several times before it wakes, it wakes it once. */
public final class Signal {
  private final Semaphore raised = new Semaphore(0);

  public void raise() {
    raised.release();
  }

  /** False if the time ran out first. */
  public boolean await(long millis) throws InterruptedException {
    boolean woken = raised.tryAcquire(millis, TimeUnit.MILLISECONDS);
    raised.drainPermits();
    return woken;
  }
}
