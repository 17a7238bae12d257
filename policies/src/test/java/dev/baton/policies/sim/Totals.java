package dev.baton.policies.sim;

import java.util.Locale;

/** What a range of seeds came to. */
final class Totals {
  long seeds;
  long steps;
  long decisions;
  long faults;
  long promotions;
  long acknowledged;
  long lost;
  long doublePrimaries;
  long givenUp;
  long forced;
  long rescues;
  long rewinds;
  long rebuilds;
  long failed;

  @Override
  public String toString() {
    return String.format(
        Locale.ROOT,
        "%,d seeds, %,d failed: %,d steps, %,d decisions, %,d faults, %,d promotions,"
            + " %,d acknowledged writes, %,d lost, %,d double primaries"
            + " (%,d writes given up on record, %,d failovers forced, %,d rescues, %,d rewinds, %,d rebuilds)",
        seeds,
        failed,
        steps,
        decisions,
        faults,
        promotions,
        acknowledged,
        lost,
        doublePrimaries,
        givenUp,
        forced,
        rescues,
        rewinds,
        rebuilds);
  }
}
