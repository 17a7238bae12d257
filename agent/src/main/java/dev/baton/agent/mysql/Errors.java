package dev.baton.agent.mysql;

import dev.baton.agent.Failure;
import java.io.EOFException;
import java.net.ConnectException;
import java.security.cert.CertificateException;
import java.sql.SQLException;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLHandshakeException;

/** MySQL's errors, told apart by number and explained with their fix. */
public final class Errors {
  static final int ACCESS_DENIED = 1045;

  static final int NO_SUCH_THREAD = 1094;
  static final int COMMAND_FAILED = 1220;
  static final int APPLIER_HAS_GAPS = 1802;
  static final int RELAY_LOG_UNUSABLE = 1872;

  /** For an unknown user MySQL picks a login plugin at random, and 1524 says it is not loaded. */
  private static final Set<Integer> DENIALS = Set.of(ACCESS_DENIED, 1524, 1698);

  private Errors() {}

  public static boolean isDenied(Throwable error) {
    return error instanceof SQLException sql && DENIALS.contains(sql.getErrorCode());
  }

  /** Nothing listens on the port. A connect that times out throws another type. */
  public static boolean isRefused(Throwable error) {
    return isCausedBy(error, ConnectException.class);
  }

  private static boolean isCausedBy(Throwable error, Class<? extends Throwable> type) {
    for (Throwable cause = error; cause != null; cause = cause.getCause()) {
      if (type.isInstance(cause)) {
        return true;
      }
    }
    return false;
  }

  /**
   * The error came from mysqld itself, which proves it alive. The driver's own have no number, but
   * a certificate came from there too: one that expires must start no failover.
   */
  public static boolean isFromServer(Throwable error) {
    return (Line.unwrap(error) instanceof SQLException sql && sql.getErrorCode() > 0)
        || isUntrusted(error);
  }

  private static boolean isUntrusted(Throwable error) {
    return isCausedBy(error, CertificateException.class);
  }

  /** A denied login is a matter of configuration. */
  public static Failure failure(Endpoint endpoint, SQLException error) {
    String why = explain(endpoint, error);
    return isDenied(error) || isUntrusted(error) ? Failure.usage(why) : Failure.failed(why);
  }

  /** One line for an operator. */
  public static String explain(Endpoint endpoint, Throwable wrapped) {
    Throwable error = Objects.requireNonNull(Line.unwrap(wrapped));
    String server = "MySQL at " + endpoint.place();
    if (isDenied(error)) {
      return server
          + " denies the login of '"
          + endpoint.user()
          + "'; check mysql.user and mysql.password, and that 'baton init' has run";
    }
    if (isUntrusted(error)) {
      return server
          + " has a certificate that cannot be trusted ("
          + Failure.rootCause(error)
          + "); it must be current, signed by mysql.tls_ca, and name mysql.host";
    }
    if (error instanceof SQLException sql && isFromServer(sql)) {
      return server + " says: " + sql.getMessage() + " (error " + sql.getErrorCode() + ")";
    }
    if (error instanceof Failure || (error instanceof SQLException && error.getCause() == null)) {
      return server + ": " + Failure.rootCause(error);
    }
    if (isCausedBy(error, TimeoutException.class)) {
      return server + " does not answer in time";
    }
    if (isCausedBy(error, SSLHandshakeException.class)) {
      return server
          + " broke off the TLS handshake; if it runs, check that it offers TLS 1.2 or later"
          + " (MySQL Community does from 5.7.28)";
    }
    if (isCausedBy(error, EOFException.class)) {
      return server + " closed the connection";
    }
    return "cannot reach "
        + server
        + " ("
        + Failure.rootCause(error)
        + "); check that mysqld runs and that the address is right";
  }
}
