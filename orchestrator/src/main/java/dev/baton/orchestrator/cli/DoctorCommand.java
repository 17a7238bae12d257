package dev.baton.orchestrator.cli;

import dev.baton.agent.Failure;
import dev.baton.agent.config.HostConfig;
import dev.baton.agent.store.ClusterStore;
import dev.baton.orchestrator.Doctor;
import dev.baton.policies.doctor.Finding;
import dev.baton.policies.value.Spelling;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "doctor", description = "List every unsafe setting or state, each with its fix.")
final class DoctorCommand extends ClusterCommand {
  @Mixin private final AdminOption admin = new AdminOption();

  /** A finding without its node. */
  private record Gist(boolean unsafe, String check, String problem, String fix, boolean restart) {}

  @Override
  int run(HostConfig config, ClusterStore store) {
    Doctor.Result result = Doctor.examine(config, store, admin.login(config));
    if (json) {
      Text.json(result);
    } else {
      print(result);
    }
    return result.healthy() ? 0 : Failure.FAILED;
  }

  /** Members are mostly set up alike, so what several share is said once. */
  private static void print(Doctor.Result result) {
    Map<Gist, List<String>> places = new LinkedHashMap<>();
    for (Finding finding : result.findings()) {
      places
          .computeIfAbsent(
              new Gist(
                  finding.unsafe(),
                  finding.check(),
                  finding.problem(),
                  finding.fix(),
                  finding.restart()),
              gist -> new ArrayList<>())
          .add(Objects.toString(finding.node(), result.cluster()));
    }
    places.forEach(
        (gist, nodes) -> {
          Text.println(
              gist.unsafe() ? Colour.BAD : Colour.NOTABLE,
              (gist.unsafe() ? "UNSAFE  " : "Advice  ")
                  + Spelling.list(nodes)
                  + " ("
                  + gist.check()
                  + ")");
          Text.println("        " + gist.problem());
          Text.println(
              "        Fix ("
                  + (gist.restart() ? "needs a restart" : "no restart")
                  + " of mysqld): "
                  + gist.fix());
          Text.println("");
        });
    long unsafe = places.keySet().stream().filter(Gist::unsafe).count();
    Text.println(
        unsafe > 0 ? Colour.BAD : Colour.GOOD,
        "Checked "
            + (result.checked().isEmpty() ? "no server" : Spelling.list(result.checked()))
            + ": "
            + (unsafe == 0 ? "nothing" : unsafe)
            + " unsafe, "
            + (places.size() - unsafe)
            + " to consider");
  }
}
