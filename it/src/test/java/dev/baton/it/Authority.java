package dev.baton.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.orchestrator.sandbox.Processes;
import dev.baton.orchestrator.sandbox.Unchecked;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A throwaway certificate authority. */
record Authority(Path directory, String name) {
  Authority {
    request(directory, name, "");
  }

  Path certificate() {
    return directory.resolve(name + ".crt");
  }

  /** Gives one file with the key and the certificate, for a name such as {@code IP:127.0.0.1}. */
  Path issue(String holder, String altName) {
    request(
        directory,
        holder,
        " -CA %1$s.crt -CAkey %1$s.key -addext basicConstraints=CA:FALSE -addext subjectAltName=%2$s"
            .formatted(name, altName));
    return Unchecked.get(
        () ->
            Files.writeString(
                directory.resolve(holder + ".pem"),
                Files.readString(directory.resolve(holder + ".key"))
                    + Files.readString(directory.resolve(holder + ".crt"))));
  }

  /** Its own key, in the only form that an old MySQL 5.7 reads. */
  Path traditionalKey() {
    run(directory, "openssl rsa -traditional -in %1$s.key -out %1$s.rsa".formatted(name));
    return directory.resolve(name + ".rsa");
  }

  private static void request(Path directory, String holder, String more) {
    run(
        directory,
        "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=%1$s -keyout %1$s.key -out %1$s.crt"
                .formatted(holder)
            + more);
  }

  private static void run(Path directory, String line) {
    Processes.Result result =
        Processes.run(
            new ProcessBuilder(List.of(line.split(" ", -1))).directory(directory.toFile()));
    assertThat(result.status()).as(result.err()).isZero();
  }
}
