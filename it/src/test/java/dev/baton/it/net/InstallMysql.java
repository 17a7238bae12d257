package dev.baton.it.net;

import dev.baton.it.Releases;

/** Puts MySQL in the cache while there is still a way out to the Internet. */
public final class InstallMysql {
  private InstallMysql() {}

  public static void main(String[] arguments) {
    Releases.underTest();
  }
}
