package dev.baton.orchestrator.http;

/** A request that HTTP has a status of its own for. */
final class Rejection extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final int status;

  Rejection(int status, String message) {
    super(message);
    this.status = status;
  }

  Reply reply() {
    return Reply.error(status, String.valueOf(getMessage()));
  }
}
