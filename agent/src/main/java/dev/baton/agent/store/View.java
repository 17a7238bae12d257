package dev.baton.agent.store;

import dev.baton.agent.Failure;
import dev.baton.policies.observed.Heard;
import dev.baton.policies.observed.Report;
import dev.baton.policies.recorded.ClusterRecord;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.recorded.Pause;
import dev.baton.policies.recorded.Request;
import dev.baton.policies.recorded.Settings;
import dev.baton.policies.value.NodeName;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A cluster's live znodes, typed. A daemon's view follows ZooKeeper; a command's is read once. */
public final class View {
  private final Layout layout;
  private final NavigableMap<String, Znode> znodes;

  View(Layout layout, NavigableMap<String, Znode> znodes) {
    this.layout = layout;
    this.znodes = znodes;
  }

  /** Does the work of a first decoding ahead of time. */
  public static void prepare() {
    Stream.of(ClusterRecord.class, Report.class, Member.class).forEach(Json::prepare);
  }

  public @Nullable ClusterRecord record() {
    Znode znode = znodes.get(layout.record());
    return znode == null ? null : znode.as(ClusterRecord.class);
  }

  public boolean namesAsPrimary(NodeName node) {
    ClusterRecord record = record();
    return record != null && record.primary().equals(node);
  }

  /** Why this Baton cannot read all of it, as when a newer one has written some; else null. */
  public @Nullable String unreadable() {
    try {
      Stream.<Runnable>of(
              this::record,
              this::settings,
              this::pause,
              this::members,
              this::requests,
              () -> reports(0))
          .forEach(Runnable::run);
      return null;
    } catch (Failure failure) {
      return failure.getMessage();
    }
  }

  /** -1 with no record. */
  int recordVersion() {
    Znode znode = znodes.get(layout.record());
    return znode == null ? -1 : znode.stat().getVersion();
  }

  /** The transaction that last wrote the record; -1 with no record. */
  long recordZxid() {
    Znode znode = znodes.get(layout.record());
    return znode == null ? -1 : znode.stat().getMzxid();
  }

  public Settings settings() {
    Znode znode = znodes.get(layout.settings());
    return znode == null ? Settings.DEFAULTS : znode.as(Settings.class);
  }

  public @Nullable Pause pause() {
    Znode znode = znodes.get(layout.pause());
    return znode == null ? null : znode.as(Pause.class);
  }

  public boolean isPaused() {
    Pause pause = pause();
    return pause != null && pause.holdsAt(System.currentTimeMillis());
  }

  public Map<NodeName, Member> members() {
    Map<NodeName, Member> members = new TreeMap<>();
    for (Znode znode : under(layout.members()).values()) {
      Member member = znode.as(Member.class);
      members.put(member.name(), member);
    }
    return members;
  }

  /** {@code offset} turns {@link Threads#uptime} into the caller's clock. */
  public Map<NodeName, Heard> reports(long offset) {
    Map<NodeName, Heard> reports = new TreeMap<>();
    under(layout.reports())
        .forEach(
            (path, znode) ->
                reports.put(
                    new NodeName(path.substring(layout.reports().length() + 1)),
                    new Heard(znode.as(Report.class), znode.arrived() + offset)));
    return reports;
  }

  /** When a node last reported, by ZooKeeper's clock; 0 if it has no report. */
  public long reportedAt(NodeName node) {
    Znode znode = znodes.get(layout.report(node));
    return znode == null ? 0 : znode.stat().getMtime();
  }

  public NavigableMap<Long, Request> requests() {
    NavigableMap<Long, Request> requests = new TreeMap<>();
    under(layout.requests())
        .forEach((path, znode) -> requests.put(Layout.sequence(path), znode.as(Request.class)));
    return requests;
  }

  boolean has(String path) {
    return znodes.containsKey(path);
  }

  /** The daemons that stand for election, the leader first. */
  public List<NodeName> contenders() {
    NavigableMap<Long, NodeName> queue = new TreeMap<>();
    under(layout.election())
        .forEach((path, znode) -> queue.put(Layout.sequence(path), new NodeName(znode.text())));
    return List.copyOf(queue.values());
  }

  private Map<String, Znode> under(String parent) {
    // '0' is the character after '/'.
    return znodes.subMap(parent + "/", false, parent + "0", false);
  }
}
