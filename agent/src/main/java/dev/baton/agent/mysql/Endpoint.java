package dev.baton.agent.mysql;

import dev.baton.agent.config.HostConfig;
import dev.baton.agent.config.Secret;
import dev.baton.agent.config.Security;
import dev.baton.policies.recorded.Member;
import dev.baton.policies.value.NodeName;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Where and as whom to log in. With a socket, the member's address only names it in messages.
 *
 * @param otherPassword during a rotation, the one that the server may have instead
 * @param trust null for TLS where the server offers it, unverified
 */
public record Endpoint(
    Member member,
    @Nullable Path socket,
    String user,
    Secret password,
    @Nullable Secret otherPassword,
    Security.@Nullable Trust trust) {

  /** Baton's own account on any member. */
  public static Endpoint of(HostConfig config, Member member) {
    Security security = config.security();
    return new Endpoint(
        member, null, config.user(), config.password(), security.nextPassword(), security.mysql());
  }

  /** Another account on this host's own server, through its socket if the file names one. */
  public static Endpoint local(HostConfig config, String user, Secret password) {
    Path socket = config.socket();
    return new Endpoint(
        config.member(),
        socket,
        user,
        password,
        null,
        socket == null ? config.security().mysql() : null);
  }

  /** The same account on another member. */
  Endpoint at(Member other) {
    return new Endpoint(other, null, user, password, otherPassword, trust);
  }

  /** The login that a replica has here. */
  Endpoint asReplica(NodeName replica) {
    Secret other = otherPassword == null ? null : Logins.password(otherPassword);
    return new Endpoint(member, null, replica.login(), Logins.password(password), other, trust);
  }

  Endpoint withPasswordsSwapped() {
    return otherPassword == null
        ? this
        : new Endpoint(member, socket, user, otherPassword, password, trust);
  }

  public String place() {
    return socket != null ? socket.toString() : member.address();
  }
}
