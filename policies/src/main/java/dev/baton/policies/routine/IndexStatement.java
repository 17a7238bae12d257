package dev.baton.policies.routine;

import dev.baton.policies.routine.IndexChange.Part;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads the statements that add or drop one index. The text itself never reaches a server, so
 * nothing can ride along with it.
 */
public final class IndexStatement {
  private static final int LONGEST = 4_096;
  private static final int LONGEST_NAME = 64;
  private static final String WORD = "[\\w$\\x{80}-\\x{FEFE}]++";
  private static final Pattern TOKEN =
      Pattern.compile(
          "(?s)(\\s++|\\x{FEFF}|/\\*(?!!).*?\\*/|(?:--\\s|#)[^\\n]*+)|`(?:[^`]++|``)*+`|'(?:[^'\\\\]++|'')*+'|"
              + WORD
              + "|.");

  /** It may be valid SQL, but it cannot be rolled. */
  public static final class Unsafe extends IllegalArgumentException {
    private static final long serialVersionUID = 1;

    Unsafe(String why) {
      super(why);
    }
  }

  private final List<String> tokens = new ArrayList<>();
  private final List<Part> parts = new ArrayList<>();
  private int at;
  private String schema = "";
  private String table = "";
  private String comment = "";
  private boolean invisible;

  private IndexStatement(String sql) {
    Matcher match = TOKEN.matcher(sql);
    while (match.find()) {
      if (match.group(1) == null) {
        tokens.add(match.group());
      }
    }
  }

  /** Throws {@link Unsafe}, or a plain {@link IllegalArgumentException} for a slip of the pen. */
  public static IndexChange parse(String sql) {
    if (sql.length() > LONGEST) {
      throw new IllegalArgumentException("the statement is longer than " + LONGEST + " characters");
    }
    return new IndexStatement(sql).statement();
  }

  private IndexChange statement() {
    boolean alters = take("ALTER") && take("TABLE");
    if (alters) {
      table();
    } else if (at > 0) {
      throw unsafe();
    }
    boolean adds = take(alters ? "ADD" : "CREATE");
    if (!adds && !take("DROP")) {
      throw alters || peek().matches("(?i)RENAME|TRUNCATE|OPTIMIZE|INSERT|UPDATE|DELETE|REPLACE")
          ? unsafe()
          : expected("CREATE INDEX, DROP INDEX or ALTER TABLE");
    }
    if (!take("INDEX") && !(alters && take("KEY"))) {
      throw unsafe();
    }
    if (peek().equals("(")) {
      throw new Unsafe("the index needs a name, or each server might choose another");
    }
    String index = name("the index's name");
    options();
    if (!alters) {
      require("ON");
      table();
    }
    if (adds) {
      parts();
    }
    options();
    boolean more = take(";") || take(",");
    if (at < tokens.size()) {
      throw more ? new Unsafe("one run rolls one change to one index") : expected("the end");
    }
    return new IndexChange(schema, table, index, List.copyOf(parts), comment, invisible);
  }

  private void table() {
    schema = name("the table's name");
    if (!take(".")) {
      throw new IllegalArgumentException("name the table with its schema, as in shop." + schema);
    }
    table = name("the table's name");
  }

  private void parts() {
    require("(");
    do {
      if (peek().equals("(")) {
        throw new Unsafe(
            "an index on an expression adds a hidden column, which changes the logged rows");
      }
      String column = name("a column");
      long prefix = 0;
      if (take("(")) {
        prefix = Long.parseLong(next("[1-9]\\d{0,8}", "a length"));
        require(")");
      }
      parts.add(new Part(column, prefix, !take("ASC") && take("DESC")));
    } while (take(","));
    require(")");
  }

  /** The algorithm and the lock are Baton's choice, so only those that agree with it pass. */
  private void options() {
    for (int before = -1; before != at; ) {
      before = at;
      if (take("USING")) {
        require("BTREE");
      } else if (take("COMMENT")) {
        comment = unquote(next("(?s)'.*'", "a comment in single quotes, with no backslash"));
      } else if (take("INVISIBLE") || take("VISIBLE")) {
        invisible = tokens.get(at - 1).equalsIgnoreCase("INVISIBLE");
      } else {
        take(",");
        if (take("ALGORITHM") || take("LOCK")) {
          take("=");
          next("(?i)DEFAULT|INPLACE|NONE", "ALGORITHM=INPLACE or LOCK=NONE");
        } else {
          at = before;
        }
      }
    }
  }

  private String name(String what) {
    String token = next("(?s)`.+`|" + WORD, what);
    String name = token.startsWith("`") ? unquote(token) : token;
    if (name.length() > LONGEST_NAME) {
      throw new IllegalArgumentException(what + " is longer than " + LONGEST_NAME + " characters");
    }
    return name;
  }

  private static String unquote(String token) {
    String quote = token.substring(0, 1);
    return token.substring(1, token.length() - 1).replace(quote + quote, quote);
  }

  private String peek() {
    return at < tokens.size() ? tokens.get(at) : "";
  }

  private boolean take(String word) {
    boolean found = peek().equalsIgnoreCase(word);
    at += found ? 1 : 0;
    return found;
  }

  private void require(String word) {
    next("(?i)" + Pattern.quote(word), "'" + word + "'");
  }

  private String next(String pattern, String what) {
    if (!peek().matches(pattern)) {
      throw expected(what);
    }
    return tokens.get(at++);
  }

  private IllegalArgumentException expected(String what) {
    return new IllegalArgumentException(
        "expected " + what + (peek().isEmpty() ? " at the end" : ", not '" + peek() + "'"));
  }

  private Unsafe unsafe() {
    return new Unsafe(
        switch (peek().toUpperCase(Locale.ROOT)) {
          case "UNIQUE", "PRIMARY", "FOREIGN", "CONSTRAINT", "CHECK" ->
              "with a constraint on some servers only, one would reject rows that another accepts";
          case "FULLTEXT", "SPATIAL" -> "building such an index stops the table's replication";
          default -> "only a plain, non-unique index can be added or dropped one server at a time";
        });
  }
}
