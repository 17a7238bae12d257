package dev.baton.it;

import dev.baton.orchestrator.sandbox.Host;
import dev.baton.orchestrator.sandbox.Waiting;
import java.util.Collections;

/** Writes many transactions quickly, to {@code shop.filler}. */
public final class Filler {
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
          INSERT INTO shop.filler (pad)
            WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < size)
            SELECT REPEAT('x', bytes) FROM n;
          SET transactions = transactions - 1;
        END WHILE""");
  }

  public static void write(Host primary, int transactions, int rowsEach, int bytesPerRow) {
    Waiting.inParallel(
        Collections.nCopies(SESSIONS, transactions / SESSIONS),
        share -> primary.mysqld().rows("CALL shop.fill(?, ?, ?)", share, rowsEach, bytesPerRow));
  }
}
