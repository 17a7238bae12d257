package dev.baton.policies.recorded;

/** What a server's committed transactions outlive. */
public enum Durability {
  NOTHING,
  MYSQLD_CRASH,
  HOST_CRASH
}
