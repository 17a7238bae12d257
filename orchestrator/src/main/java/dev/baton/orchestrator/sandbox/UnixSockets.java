package dev.baton.orchestrator.sandbox;

import com.mysql.cj.conf.PropertySet;
import com.mysql.cj.protocol.StandardSocketFactory;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import org.newsclub.net.unix.AFUNIXSocket;
import org.newsclub.net.unix.AFUNIXSocketAddress;

/** Lets Connector/J log in through a Unix socket, which no network fault touches. */
public final class UnixSockets extends StandardSocketFactory {
  static final String PATH = "unixSocket";

  @Override
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // The driver's signature.
  public <T extends Closeable> T connect(String name, int number, PropertySet options, int timeout)
      throws IOException {
    Path path = Path.of(options.getStringProperty(PATH).getValue());
    rawSocket = AFUNIXSocket.connectTo(AFUNIXSocketAddress.of(path));
    return (T) rawSocket;
  }
}
