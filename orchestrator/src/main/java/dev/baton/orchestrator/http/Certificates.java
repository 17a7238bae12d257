package dev.baton.orchestrator.http;

import dev.baton.agent.Failure;
import dev.baton.agent.config.HttpConfig;
import io.netty.handler.ssl.JdkSslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;

/** The HTTP port's identity. Netty, which comes with ZooKeeper, reads PEM; Java 17 does not. */
final class Certificates {
  private Certificates() {}

  static SSLContext load(HttpConfig.Tls files) {
    try {
      return ((JdkSslContext)
              SslContextBuilder.forServer(files.certificate().toFile(), files.key().toFile())
                  .sslProvider(SslProvider.JDK)
                  .build())
          .context();
    } catch (SSLException | IllegalArgumentException wrong) {
      throw Failure.usage(
          wrong.getMessage()
              + " ("
              + Failure.rootCause(wrong)
              + "); http.tls_cert takes a PEM chain, and http.tls_key a PKCS#8 key with no passphrase");
    }
  }
}
