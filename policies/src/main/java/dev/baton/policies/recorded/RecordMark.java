package dev.baton.policies.recorded;

/** How far a record has come. One that is behind a mark seen anywhere was restored or wiped. */
public record RecordMark(long term, long revision) {
  public static final RecordMark NONE = new RecordMark(0, 0);

  public boolean isAfter(RecordMark other) {
    return term != other.term ? term > other.term : revision > other.revision;
  }
}
