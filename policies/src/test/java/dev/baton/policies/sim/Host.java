package dev.baton.policies.sim;

import dev.baton.policies.recorded.Member;
import dev.baton.policies.recorded.RecordMark;
import dev.baton.policies.value.NodeName;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;

/** A machine: one mysqld, at most one daemon, and its links to the others. */
final class Host {
  private static final List<NodeName> NAMES =
      IntStream.rangeClosed(1, Cluster.MOST_NODES).mapToObj(n -> new NodeName("db" + n)).toList();

  final int index;
  final NodeName name;
  final Mysqld mysqld;

  /** The hosts that its packets do not reach. */
  final BitSet cuts = new BitSet();

  Member member;
  Daemon daemon;
  boolean up = true;
  boolean cutFromStore;
  String boot = "first";

  /** Kept on disk, so it outlives the daemon. */
  RecordMark seen = RecordMark.NONE;

  Host(Cluster cluster, int index) {
    this.index = index;
    this.name = NAMES.get(index);
    this.member = new Member(name, name.value(), 3306, "", 0, false, null);
    this.mysqld = new Mysqld(cluster, this);
  }

  boolean reaches(Host other) {
    return up && other.up && !cuts.get(other.index);
  }

  boolean talksTo(Host other) {
    return reaches(other) && other.reaches(this);
  }

  @Override
  public String toString() {
    return name.value();
  }
}
