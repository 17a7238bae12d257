package dev.baton.orchestrator;

import dev.baton.agent.Failure;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.config.Secret;
import dev.baton.agent.mysql.Endpoint;
import dev.baton.agent.mysql.Session;

/** An administrator's login to this host's own server. */
public final class AdminLogin {
  private static final long LOGIN_MILLIS = 10_000;

  private AdminLogin() {}

  /** Throws unless it works. */
  public static Endpoint of(HostConfig config, String user, Secret password) {
    Endpoint admin = Endpoint.local(config, user, password);
    try (Remote server = new Remote(admin)) {
      server.run(LOGIN_MILLIS, Session::ping);
      return admin;
    } catch (Failure failure) {
      throw failure.status() == Failure.USAGE ? denied(admin) : failure;
    }
  }

  static Failure denied(Endpoint admin) {
    return Failure.usage(
        "MySQL at "
            + admin.place()
            + " denies the login of '"
            + admin.user()
            + "'; check --admin-user and $BATON_ADMIN_PASSWORD");
  }
}
