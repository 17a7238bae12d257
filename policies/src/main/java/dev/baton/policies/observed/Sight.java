package dev.baton.policies.observed;

/** How the primary looks from another host. */
public enum Sight {
  /** Watched too briefly to say. */
  UNSURE,
  /** It answers, even if with an error, or this host's replica still receives from it. */
  ALIVE,
  REFUSED,
  HOST_SILENT,
  MYSQLD_SILENT;

  public boolean isLost() {
    return this != UNSURE && this != ALIVE;
  }
}
