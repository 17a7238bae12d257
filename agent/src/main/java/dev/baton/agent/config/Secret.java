package dev.baton.agent.config;

/** A password. It prints as stars, so that no log or error message can carry it. */
public final class Secret {
  private final String value;

  public Secret(String value) {
    this.value = value;
  }

  public String reveal() {
    return value;
  }

  @Override
  public String toString() {
    return "***";
  }
}
