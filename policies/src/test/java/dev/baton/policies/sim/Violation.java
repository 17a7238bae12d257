package dev.baton.policies.sim;

/** A broken invariant. */
final class Violation extends AssertionError {
  private static final long serialVersionUID = 1;

  final String invariant;

  Violation(String invariant, String detail) {
    super(invariant + ": " + detail);
    this.invariant = invariant;
  }
}
