package dev.baton.policies.sim;

/** A replica's connection to its source. Across a cut, either end can outlive the other. */
final class Dump {
  final Mysqld source;
  final Host replica;
  final String login;
  final String file;

  /** The replica's setting when it connected. */
  final boolean acks;

  /** How much of the source's log the replica has received, or skipped for having the GTID. */
  int position;

  long heardAt;

  Dump(Mysqld source, Host replica, String login, boolean acks) {
    this.source = source;
    this.replica = replica;
    this.login = login;
    this.acks = acks;
    this.file = source.binlogName;
  }
}
