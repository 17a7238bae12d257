package dev.baton.it;

import static dev.baton.it.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.orchestrator.sandbox.Processes;
import dev.baton.orchestrator.sandbox.Site;
import dev.baton.orchestrator.sandbox.Unchecked;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** Headless Chromium, through chromedriver. Elements are named by CSS selectors. */
final class Browser implements AutoCloseable {
  private final Process driver;
  private String url;

  Browser(Path directory) {
    int port = Site.freePort();
    url = "http://127.0.0.1:" + port;
    driver =
        Processes.start(
            new ProcessBuilder("chromedriver", "--port=" + port),
            directory.resolve("chromedriver.log"));
    eventually(() -> assertThat(Web.send("GET", url + "/status", "").status()).isEqualTo(200));
    List<String> arguments =
        List.of(
            "--headless",
            "--no-sandbox", // The tests may run as root.
            "--disable-gpu",
            "--disable-background-networking",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            "--user-data-dir=" + directory.resolve("chromium"),
            "--window-size=1280,920");
    Map<String, ?> wanted = Map.of("goog:chromeOptions", Map.of("args", arguments));
    url +=
        "/session/"
            + post("/session", Map.of("capabilities", Map.of("alwaysMatch", wanted)))
                .required("sessionId")
                .asString();
  }

  void open(String address) {
    post("/url", Map.of("url", address));
  }

  void click(String selector) {
    post(element(selector) + "/click", Map.of());
  }

  void type(String selector, String text) {
    post(element(selector) + "/value", Map.of("text", text));
  }

  JsonNode run(String script, Object... arguments) {
    return post("/execute/sync", Map.of("script", script, "args", arguments));
  }

  /** Waits until the element is visible and shows these. */
  void awaitText(String selector, String... parts) {
    String script =
        "const e = document.querySelector(arguments[0]); return e?.checkVisibility() ? e.innerText : ''";
    eventually(() -> assertThat(run(script, selector).asString()).as(selector).contains(parts));
  }

  void screenshot(String name) {
    String image = Web.send("GET", url + "/screenshot", "").json().required("value").asString();
    Unchecked.run(
        () -> Files.write(Path.of("target", name + ".png"), Base64.getDecoder().decode(image)));
  }

  private String element(String selector) {
    JsonNode found = post("/element", Map.of("using", "css selector", "value", selector));
    return "/element/" + found.iterator().next().asString();
  }

  private JsonNode post(String path, Map<String, ?> body) {
    Web.Answer answer = Web.send("POST", url + path, Status.JSON.writeValueAsString(body));
    assertThat(answer.status()).as("%s %s: %s", path, body, answer.body()).isEqualTo(200);
    return answer.json().required("value");
  }

  @Override
  public void close() {
    Web.send("DELETE", url, "");
    Processes.kill(driver);
  }
}
