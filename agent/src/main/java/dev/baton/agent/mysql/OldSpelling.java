package dev.baton.agent.mysql;

import com.mysql.cj.jdbc.JdbcConnection;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** MySQL 5.7 knows replication only as MASTER and SLAVE. All SQL is written in the newer words. */
public final class OldSpelling {
  /** Quoted text comes first, so that it is passed over whole. */
  private static final Pattern WORD =
      Pattern.compile(
          "'[^']*'|`[^`]*`|\\bREPLICATION SOURCE\\b|\\bREPLICA\\b|\\bSOURCE_"
              + "|(?<!AS )\\b(?:sql_|log_|skip_)?replica_");

  private OldSpelling() {}

  public static boolean isNeededBy(Connection connection) throws SQLException {
    return ((JdbcConnection) connection).getServerVersion().getMajor() == 5;
  }

  public static String statement(String sql) {
    return WORD.matcher(sql).replaceAll(match -> Matcher.quoteReplacement(old(match.group())));
  }

  private static String old(String word) {
    return switch (word.charAt(0)) {
      case '\'', '`' -> word;
      case 'R' -> word.equals("REPLICA") ? "SLAVE" : "MASTER";
      case 'S' -> "MASTER_";
      default -> word.replace("replica", "slave");
    };
  }

  /** A column of a SHOW statement, as later versions name it. */
  public static String label(String old) {
    return old.replace("Master", "Source").replace("Slave", "Replica");
  }
}
