package dev.baton.policies.recorded;

/** What gives way when a promotion cannot be both prompt and provably lossless. */
public enum Policy {
  RELIABILITY_FIRST,
  AVAILABILITY_FIRST
}
