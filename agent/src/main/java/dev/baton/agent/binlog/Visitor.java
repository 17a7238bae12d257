package dev.baton.agent.binlog;

/** Takes the parts of a transaction one at a time, as they need not fit in memory together. */
@FunctionalInterface
public interface Visitor<T, E extends Exception> {
  void visit(T part) throws E;
}
