package dev.baton.orchestrator.cli;

import dev.baton.agent.Failure;
import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.json.JsonMapper;

/** Standard output for a long result: buffered, in UTF-8, and failing once it cannot be written. */
final class Output extends OutputStream {
  private static final int ENDED_BY_SIGPIPE = 141;

  private final OutputStream out =
      new BufferedOutputStream(new FileOutputStream(FileDescriptor.out), 1 << 16);

  /** Users' text must not drive the terminal. */
  void line(CharSequence text) {
    String line = text.toString();
    for (int i = 0; i < line.length(); i++) {
      if (Character.isISOControl(line.charAt(i))) {
        verbatim(Text.printable(line));
        return;
      }
    }
    verbatim(line);
  }

  void verbatim(String line) {
    byte[] bytes = (line + "\n").getBytes(StandardCharsets.UTF_8);
    write(bytes, 0, bytes.length);
  }

  JsonGenerator json() {
    return JsonMapper.shared().writerWithDefaultPrettyPrinter().createGenerator(this);
  }

  @Override
  public void write(int value) {
    write(new byte[] {(byte) value}, 0, 1);
  }

  @Override
  public void write(byte[] bytes, int from, int length) {
    try {
      out.write(bytes, from, length);
    } catch (IOException error) {
      throw unwritable(error);
    }
  }

  @Override
  public void close() {
    try {
      out.flush();
    } catch (IOException error) {
      throw unwritable(error);
    }
  }

  private static Failure unwritable(IOException error) {
    // The reader, such as head, has had enough. The JVM ignores the signal that would end it.
    if ("Broken pipe".equals(error.getMessage())) {
      System.exit(ENDED_BY_SIGPIPE);
    }
    return Failure.failed("cannot write the output: " + Failure.rootCause(error));
  }
}
