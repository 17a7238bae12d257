package dev.baton.policies.observed;

import dev.baton.policies.recorded.Delivery;
import dev.baton.policies.recorded.Ending;
import dev.baton.policies.recorded.RecordMark;
import dev.baton.policies.recorded.Rewind;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What an agent says of its host. A hint: nothing that the promise rests on is taken from it,
 * except what only that host can know, namely how its mysqld ended and whether the host has
 * rebooted.
 *
 * @param snapshot null while its own server cannot be read; {@code trouble} then says why
 * @param lagMillis the age of the oldest heartbeat that it has not applied
 * @param seen the latest record that this host has ever seen; {@code sight} is of that term
 * @param problems whatever else limits this agent
 * @param rewound its answer to the last rewind ordered; {@code snapshot} was read after that
 * @param delivered its answer to the last rescue or leftover
 * @param logBytes the size of its current binary log
 */
public record Report(
    @Nullable Snapshot snapshot,
    @Nullable String trouble,
    @Nullable Long lagMillis,
    RecordMark seen,
    Sight sight,
    @Nullable Ending ending,
    boolean commitsStuck,
    boolean diskFull,
    String hostBoot,
    List<String> problems,
    Rewind.@Nullable Outcome rewound,
    @Nullable Delivery delivered,
    @Nullable Lagging lagging,
    long logBytes) {
  /** From an agent that has been ordered nothing. */
  public Report(
      @Nullable Snapshot snapshot,
      @Nullable String trouble,
      @Nullable Long lagMillis,
      RecordMark seen,
      Sight sight,
      @Nullable Ending ending,
      boolean commitsStuck,
      boolean diskFull,
      String hostBoot,
      List<String> problems) {
    this(
        snapshot,
        trouble,
        lagMillis,
        seen,
        sight,
        ending,
        commitsStuck,
        diskFull,
        hostBoot,
        problems,
        null,
        null,
        null,
        0);
  }
}
