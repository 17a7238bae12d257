package dev.baton.orchestrator.sandbox;

import java.nio.file.Path;
import java.util.List;

/** Where a sandbox's mysqld comes from. Its process, files and port are always this machine's. */
public interface Runner {
  /** Fills a new directory with the data of an empty server that has no UUID yet. */
  void copyBlankData(Path to, List<String> options);

  /** Starts mysqld, and appends what it prints to the log. */
  ProcessHandle start(Site site, String argument, Path log);

  static Runner of(MysqlRelease release) {
    return new Runner() {
      @Override
      public void copyBlankData(Path to, List<String> options) {
        release.copyBlankData(to, options);
      }

      @Override
      public ProcessHandle start(Site site, String argument, Path log) {
        List<String> command = List.of(release.mysqld().toString(), argument);
        return Processes.start(site.command(command), log).toHandle();
      }
    };
  }
}
