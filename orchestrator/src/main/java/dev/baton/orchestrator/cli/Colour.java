package dev.baton.orchestrator.cli;

/** Colour for a terminal, and none for a pipe or under {@code NO_COLOR}. */
enum Colour {
  PLAIN(0),
  BAD(31),
  GOOD(32),
  NOTABLE(33);

  private final int code;

  Colour(int code) {
    this.code = code;
  }

  String paint(String text) {
    boolean wanted =
        this != PLAIN
            && Text.terminal() != null
            && System.getenv().getOrDefault("NO_COLOR", "").isEmpty()
            && !"dumb".equals(System.getenv("TERM"));
    return wanted ? "\033[" + code + "m" + text + "\033[0m" : text;
  }
}
