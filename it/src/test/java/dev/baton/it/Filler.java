package dev.baton.it;

import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Waiting;
import java.util.Collections;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Writes many transactions quickly, to {@code shop.filler}. */
public final class Filler {
  private static final String DIGITS =
      IntStream.range(0, 10)
          .mapToObj(digit -> "SELECT " + digit + " AS d")
          .collect(Collectors.joining(" UNION ALL ", "(", ")"));

  /** A table of the numbers {@code i} from 0 to 999. MySQL 5.7 has no recursive queries. */
  public static final String THOUSAND =
      "(SELECT 100 * a.d + 10 * b.d + c.d AS i FROM %1$s a, %1$s b, %1$s c) n".formatted(DIGITS);

  private static final int SESSIONS = 25;

  private Filler() {}

  public static void create(Host primary) {
    primary
        .mysqld()
        .execute(
            "CREATE TABLE IF NOT EXISTS shop.filler (id BIGINT AUTO_INCREMENT PRIMARY KEY, pad BLOB)",
            "DROP PROCEDURE IF EXISTS shop.fill",
            """
        CREATE PROCEDURE shop.fill(transactions INT, size INT, bytes INT)
        WHILE transactions > 0 DO
          INSERT INTO shop.filler (pad) SELECT REPEAT('x', bytes) FROM %s WHERE i < size;
          SET transactions = transactions - 1;
        END WHILE"""
                .formatted(THOUSAND));
  }

  public static void write(Host primary, int transactions, int rowsEach, int bytesPerRow) {
    Waiting.inParallel(
        Collections.nCopies(SESSIONS, transactions / SESSIONS),
        share -> primary.mysqld().rows("CALL shop.fill(?, ?, ?)", share, rowsEach, bytesPerRow));
  }
}
