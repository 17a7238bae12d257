package dev.baton.it;

import dev.baton.orchestrator.sandbox.MysqlRelease;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The servers that tests run on. */
public final class Releases {
  private static final Map<String, MysqlRelease> FOUND = new ConcurrentHashMap<>();

  private Releases() {}

  /** The version or directory in -Dbaton.mysql, else in $BATON_MYSQL, else 8.4. */
  public static String named() {
    return System.getProperty("baton.mysql", System.getenv().getOrDefault("BATON_MYSQL", "8.4"));
  }

  public static MysqlRelease underTest() {
    return of(named());
  }

  /** Whether the tests run on 5.7. */
  public static boolean isOldest() {
    return underTest().is("5.7");
  }

  public static MysqlRelease of(String version) {
    return FOUND.computeIfAbsent(version, name -> MysqlRelease.find(name, System.err::println));
  }
}
