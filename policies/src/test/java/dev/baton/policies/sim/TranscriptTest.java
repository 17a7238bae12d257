package dev.baton.policies.sim;

import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

class TranscriptTest {

  @TestFactory
  List<DynamicTest> transcripts() throws IOException {
    return Transcripts.files().stream()
        .map(file -> dynamicTest(file.getFileName().toString(), () -> Transcripts.play(file)))
        .toList();
  }
}
