package dev.baton.agent;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.baton.agent.config.Traffic;
import java.io.IOException;
import java.math.BigInteger;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InterfaceAddress;
import java.net.NetworkInterface;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The virtual IP on this host's interfaces, through iproute2 and iputils' arping. */
record VirtualIp(Traffic.Address address) {
  private static final long PATIENCE_MILLIS = 3_000;
  private static final int CAP_NET_ADMIN = 12;

  /** The interface that has it, if any. */
  @Nullable String holder() throws IOException {
    NetworkInterface holder = NetworkInterface.getByInetAddress(ip());
    return holder == null ? null : holder.getName();
  }

  /** The interface that it belongs on. */
  String device() throws IOException {
    String named = address.device();
    for (NetworkInterface device : NetworkInterface.networkInterfaces().toList()) {
      for (InterfaceAddress own : device.getInterfaceAddresses()) {
        if (named == null ? isNeighbour(own) : named.equals(device.getName())) {
          return device.getName();
        }
      }
    }
    throw new IOException(
        (named == null ? "no interface is in its subnet" : named + " has no address of its own")
            + "; check virtual_ip.address and virtual_ip.interface");
  }

  private boolean isNeighbour(InterfaceAddress own) throws IOException {
    return own.getAddress() instanceof Inet4Address other
        && !other.equals(ip())
        && Integer.numberOfLeadingZeros(bits(other) ^ bits(ip())) >= own.getNetworkPrefixLength();
  }

  private static int bits(InetAddress address) {
    return ByteBuffer.wrap(address.getAddress()).getInt();
  }

  private InetAddress ip() throws IOException {
    return InetAddress.getByName(address.ip());
  }

  void add(String device) throws IOException, InterruptedException {
    run("ip", "address", "replace", address.toString(), "dev", device);
  }

  /** Sends one gratuitous ARP request. Does not wait, since arping then lingers for a second. */
  Process announce(String device) throws IOException {
    return Programs.start(
        new ProcessBuilder("arping", "-q", "-U", "-c", "1", "-I", device, address.ip()));
  }

  /**
   * Resets its connections first. Afterwards no packet could leave, and a client that awaits an
   * answer would wait for ever. That takes a kernel with {@code CONFIG_INET_DIAG_DESTROY}.
   */
  void remove(String device) throws IOException, InterruptedException {
    try {
      ProcessBuilder reset = new ProcessBuilder("ss", "--kill", "-tn", "src", address.ip());
      await(Programs.start(reset.redirectOutput(ProcessBuilder.Redirect.DISCARD)), "ss");
    } finally {
      run("ip", "address", "delete", address.toString(), "dev", device);
    }
  }

  /** Throws unless this daemon could take the address. Changes nothing. */
  void rehearse() throws IOException, InterruptedException {
    run("ip", "link", "show", "dev", device());
    run("ss", "--version");
    run("arping", "-V");
    for (String line : Files.readAllLines(Path.of("/proc/self/status"))) {
      if (line.startsWith("CapEff:")
          && !new BigInteger(line.substring(7).strip(), 16).testBit(CAP_NET_ADMIN)) {
        throw new IOException("the daemon needs the capabilities CAP_NET_ADMIN and CAP_NET_RAW");
      }
    }
  }

  private static void run(String... words) throws IOException, InterruptedException {
    await(Programs.start(new ProcessBuilder(words)), words[0]);
  }

  static void await(Process process, String program) throws IOException, InterruptedException {
    try {
      Programs.await(process, PATIENCE_MILLIS);
    } catch (IOException error) {
      String said = new String(process.getInputStream().readNBytes(200), UTF_8).strip();
      throw new IOException(program + ": " + (said.isEmpty() ? error.getMessage() : said));
    }
  }
}
