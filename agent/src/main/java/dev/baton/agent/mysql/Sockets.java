package dev.baton.agent.mysql;

import com.mysql.cj.conf.PropertySet;
import com.mysql.cj.log.Log;
import com.mysql.cj.protocol.ServerSession;
import com.mysql.cj.protocol.SocketConnection;
import com.mysql.cj.protocol.StandardSocketFactory;
import dev.baton.agent.config.Security;
import java.io.Closeable;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketException;
import java.nio.file.Path;
import java.util.Objects;
import java.util.function.Consumer;
import javax.net.ssl.SSLHandshakeException;
import org.newsclub.net.unix.AFUNIXSocket;
import org.newsclub.net.unix.AFUNIXSocketAddress;

/**
 * Connector/J's sockets. It adds Unix sockets, and shows the caller the raw socket: an accepted
 * connection tells a live host from a lost one, and closing it ends any blocked call at once.
 */
public final class Sockets extends StandardSocketFactory {
  /** The driver makes its factory by class name, so the caller's wishes travel with its thread. */
  static final ThreadLocal<Dial> DIAL = new ThreadLocal<>();

  record Dial(Endpoint endpoint, Consumer<Socket> connected) {}

  @Override
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // The driver's signature.
  public <T extends Closeable> T connect(String host, int port, PropertySet properties, int timeout)
      throws IOException {
    Dial dial = Objects.requireNonNull(DIAL.get());
    Path path = dial.endpoint().socket();
    if (path == null) {
      super.connect(host, port, properties, timeout);
    } else {
      this.host = host;
      this.port = port;
      rawSocket = AFUNIXSocket.connectTo(AFUNIXSocketAddress.of(path.toFile()));
    }
    dial.connected().accept(rawSocket);
    return (T) rawSocket;
  }

  @Override
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // The driver's signature.
  public <T extends Closeable> T performTlsHandshake(
      SocketConnection connection, ServerSession server, Log log) throws IOException {
    Security.Trust trust = Objects.requireNonNull(DIAL.get()).endpoint().trust();
    try {
      if (trust == null) {
        return super.performTlsHandshake(connection, server, log);
      }
      sslSocket = Tls.handshake(rawSocket, host, port, trust);
      return (T) sslSocket;
    } catch (SocketException reset) {
      // A server with no TLS version in common just hangs up.
      throw (IOException) new SSLHandshakeException(reset.getMessage()).initCause(reset);
    }
  }
}
