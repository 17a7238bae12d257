package dev.baton.agent;

import java.nio.charset.CharacterCodingException;
import java.nio.file.FileSystemException;
import java.util.Locale;
import java.util.Objects;

/** An expected error: one line that names the cause and the fix, and the exit status it earns. */
public final class Failure extends RuntimeException {
  private static final long serialVersionUID = 1;

  public static final int FAILED = 1;
  public static final int USAGE = 2;
  public static final int REFUSED = 3;

  private final int status;

  private Failure(int status, String message) {
    super(message);
    this.status = status;
  }

  public static Failure failed(String message) {
    return new Failure(FAILED, message);
  }

  /** Wrong arguments or configuration. */
  public static Failure usage(String message) {
    return new Failure(USAGE, message);
  }

  /** Nothing was changed. */
  public static Failure refused(String message) {
    return new Failure(REFUSED, message);
  }

  /** The innermost cause on one line. File errors carry only a path, so their kind is added. */
  public static String rootCause(Throwable error) {
    Throwable cause = error.getCause();
    if (cause != null) {
      return rootCause(cause);
    }
    String kind =
        error
            .getClass()
            .getSimpleName()
            .replace("Exception", "")
            .replaceAll("(?<=[a-z])(?=[A-Z])", " ")
            .toLowerCase(Locale.ROOT);
    String message =
        Objects.requireNonNullElse(error.getMessage(), "").lines().findFirst().orElse("");
    if (message.isEmpty()) {
      return kind;
    }
    return error instanceof FileSystemException || error instanceof CharacterCodingException
        ? kind + ": " + message
        : message;
  }

  public int status() {
    return status;
  }
}
