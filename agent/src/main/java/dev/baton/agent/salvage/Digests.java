package dev.baton.agent.salvage;

import dev.baton.agent.Failure;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/** SHA-256. */
public final class Digests {
  private Digests() {}

  static MessageDigest sha256() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException impossible) {
      throw new IllegalStateException(impossible);
    }
  }

  /** A log that was cut between two transactions would read as a whole one. */
  public static void verify(Path log, Receipt receipt) {
    MessageDigest digest = sha256();
    try (InputStream in = Files.newInputStream(log)) {
      in.transferTo(new DigestOutputStream(OutputStream.nullOutputStream(), digest));
    } catch (IOException error) {
      throw Failure.failed("cannot read " + log + ": " + Failure.rootCause(error));
    }
    if (!HexFormat.of().formatHex(digest.digest()).equals(receipt.contents().sha256())) {
      throw Failure.failed(log + " is not the file that its receipt describes; restore it");
    }
  }
}
