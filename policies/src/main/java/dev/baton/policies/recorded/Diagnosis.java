package dev.baton.policies.recorded;

/** Why the primary counts as lost. It decides when a failover starts, never whether it is safe. */
public enum Diagnosis {
  CRASHED("mysqld crashed"),
  SHUT_DOWN("mysqld was shut down"),
  PORT_CLOSED("its port refuses and every replica's connection has ended"),
  RESTARTED("mysqld restarted"),
  HOST_SILENT("its host is silent and no replica receives anything"),
  MYSQLD_SILENT("its host answers, mysqld does not, and no replica receives anything"),
  COMMITS_STUCK("mysqld answers but no commit completes");

  private final String description;

  Diagnosis(String description) {
    this.description = description;
  }

  public String description() {
    return description;
  }

  public boolean provesDeath() {
    return !isSilence() && this != COMMITS_STUCK;
  }

  public boolean isSilence() {
    return this == HOST_SILENT || this == MYSQLD_SILENT;
  }

  /** Whether the old primary is expected to take commands. */
  public boolean answers() {
    return this == RESTARTED || this == COMMITS_STUCK;
  }
}
