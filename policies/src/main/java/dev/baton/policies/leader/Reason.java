package dev.baton.policies.leader;

/** Why a decision came out as it did. */
public record Reason(Kind kind, String text) {

  /** {@code BLOCKED} needs a node to return or an operator to act; {@code WAITING} only time. */
  public enum Kind {
    IDLE,
    WORKING,
    WAITING,
    BLOCKED
  }

  static Reason idle(String text) {
    return new Reason(Kind.IDLE, text);
  }

  static Reason working(String text) {
    return new Reason(Kind.WORKING, text);
  }

  static Reason waiting(String text) {
    return new Reason(Kind.WAITING, text);
  }

  static Reason blocked(String text) {
    return new Reason(Kind.BLOCKED, text);
  }
}
