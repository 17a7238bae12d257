package dev.baton.policies.value;

/** A byte offset in a binary log. */
public record BinlogPosition(String file, long offset) {
  public static final long FIRST_EVENT = 4;
  private static final int FILE_BITS = 38;

  /** Sequence numbers grow past their zero padding, so a longer name is a later file. */
  public boolean reaches(BinlogPosition other) {
    int order =
        file.length() == other.file.length()
            ? file.compareTo(other.file)
            : file.length() - other.file.length();
    return order == 0 ? offset >= other.offset : order > 0;
  }

  @Override
  public String toString() {
    return file + ":" + offset;
  }

  /** Counts each file as 256 GiB, which none reaches. Negative if the other is later. */
  public long bytesSince(BinlogPosition other) {
    return ((sequence() - other.sequence()) << FILE_BITS) + offset - other.offset;
  }

  /** The reverse of {@link #bytesSince}. */
  public BinlogPosition plus(long bytes) {
    long total = offset + bytes;
    return new BinlogPosition(
        fileNumbered(sequence() + (total >> FILE_BITS)), total & ((1L << FILE_BITS) - 1));
  }

  /** Before the first file of the same log. */
  public BinlogPosition origin() {
    return new BinlogPosition(fileNumbered(0), 0);
  }

  public BinlogPosition nextFile() {
    return new BinlogPosition(fileNumbered(sequence() + 1), FIRST_EVENT);
  }

  private long sequence() {
    int dot = file.lastIndexOf('.');
    return dot < 0 ? 0 : Long.parseLong(file, dot + 1, file.length(), 10);
  }

  private String fileNumbered(long sequence) {
    String digits = Long.toString(sequence);
    return file.substring(0, file.lastIndexOf('.') + 1)
        + "0".repeat(Math.max(0, 6 - digits.length()))
        + digits;
  }
}
