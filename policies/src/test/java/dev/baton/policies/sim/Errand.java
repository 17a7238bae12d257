package dev.baton.policies.sim;

/**
 * Something that a leader has sent to a server. Once the leader has given it up, it may still land,
 * late and in part.
 */
abstract class Errand {
  private static final int LATEST_MILLIS = 4_000;

  final Cluster cluster;
  final Timeline time;
  final Leader leader;
  final Host target;
  final Mysqld mysqld;
  long deadline;
  boolean abandoned;

  /** It is held up on its way until then. */
  private long heldUntil;

  Errand(Cluster cluster, Leader leader, Host target) {
    this.cluster = cluster;
    this.time = cluster.time;
    this.leader = leader;
    this.target = target;
    this.mysqld = target.mysqld;
  }

  /** Goes as far as it can. False while it has to wait. */
  abstract boolean advance();

  /** Tells the leader that the outcome is unknown. */
  abstract void fail(String why);

  void start() {
    if (cluster.laggy && time.oneIn(3)) {
      heldUntil = time.now + time.below(2 * LATEST_MILLIS);
    }
    proceed();
  }

  void proceed() {
    time.after(
        1 + time.below(2),
        () -> {
          if (!poll()) {
            cluster.blocked.add(this);
          }
        });
  }

  /** False while it has to wait. */
  boolean poll() {
    if (!abandoned && (leader.ended() || (time.now >= deadline && leader.daemon.runs()))) {
      giveUp("timed out");
      deadline = time.now + (time.oneIn(3) ? 0 : LATEST_MILLIS);
    }
    if (abandoned && time.now >= deadline) {
      return true;
    }
    return time.now >= heldUntil && advance();
  }

  boolean giveUp(String why) {
    if (!abandoned && !leader.ended()) {
      fail(why);
      leader.wake();
    }
    abandoned = true;
    return true;
  }

  boolean arrives() {
    return leader.daemon.host.reaches(target) && !mysqld.frozen;
  }

  boolean returns() {
    return target.reaches(leader.daemon.host) && !mysqld.frozen && leader.daemon.runs();
  }
}
