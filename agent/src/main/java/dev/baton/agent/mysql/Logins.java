package dev.baton.agent.mysql;

import dev.baton.agent.config.Secret;
import dev.baton.policies.value.NodeName;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.sql.SQLException;
import java.util.Base64;
import java.util.Set;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/**
 * The replicas' logins. They are local to each server: a logged change of account holds the
 * privilege lock while it waits for an acknowledgement, which would keep out the very replica that
 * could give it.
 */
final class Logins {
  private Logins() {}

  /** Replicas keep their password in the clear, so it must not give away Baton's own. */
  static Secret password(Secret batons) {
    try {
      Mac mac = Mac.getInstance("HmacSHA256");
      mac.init(new SecretKeySpec(batons.reveal().getBytes(StandardCharsets.UTF_8), "HmacSHA256"));
      byte[] digest = mac.doFinal("replication".getBytes(StandardCharsets.UTF_8));
      // 32 characters is MySQL's limit; the prefix satisfies any validate_password policy.
      return new Secret("Bt1-" + Base64.getUrlEncoder().encodeToString(digest).substring(0, 28));
    } catch (GeneralSecurityException impossible) {
      throw new IllegalStateException(impossible);
    }
  }

  static void letIn(Session session, Set<NodeName> nodes) throws SQLException {
    unlogged(
        session,
        same -> {
          for (NodeName node : nodes) {
            same.execute("CALL baton.set_login(?, TRUE)", node.login());
          }
        });
  }

  static void shutOut(Session session, NodeName node) throws SQLException {
    unlogged(session, same -> same.execute("CALL baton.set_login(?, FALSE)", node.login()));
    Fencing.kill(session, "USER = ?", node.login());
  }

  /** Changes system tables on this server alone. Plain {@code read_only} stays as it is. */
  static void unlogged(Session session, Line.Task task) throws SQLException {
    Row server =
        session.row(
            "SET sql_log_bin = 0, lock_wait_timeout = 2; SELECT @@read_only AND @@super_read_only AS sro");
    if (!server.flag("sro")) {
      task.on(session);
      return;
    }
    session.execute("SET GLOBAL super_read_only = OFF");
    try {
      task.on(session);
    } finally {
      session.execute("SET GLOBAL super_read_only = ON");
    }
  }
}
