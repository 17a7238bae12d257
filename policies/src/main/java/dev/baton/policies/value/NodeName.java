package dev.baton.policies.value;

import java.util.regex.Pattern;

/** A member's name: safe as a znode name and as part of an account name. */
public record NodeName(String value) implements Comparable<NodeName> {
  private static final Pattern FORM = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._-]{0,62}");
  private static final String LOGIN_PREFIX = "baton_";
  private static final int LONGEST_LOGIN = 32;

  public NodeName {
    if (!FORM.matcher(value).matches()) {
      throw new IllegalArgumentException(
          "'" + value + "' is not a valid name; use 1 to 63 letters, digits, '.', '_' or '-'");
    }
  }

  /** The account that this node replicates with. One per node, so that it can be shut out alone. */
  public String login() {
    String login = LOGIN_PREFIX + value;
    return login.length() <= LONGEST_LOGIN
        ? login
        : login.substring(0, LONGEST_LOGIN - 9) + "+" + Integer.toHexString(value.hashCode());
  }

  @Override
  public int compareTo(NodeName other) {
    return value.compareTo(other.value);
  }

  @Override
  public String toString() {
    return value;
  }
}
