package dev.baton.policies.observed;

import dev.baton.policies.value.GtidSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What {@code doctor} reads of one server, before or after {@code init}.
 *
 * @param boot the settings that Baton can see it start with; null if they cannot be read from here
 * @param unsaved variables that were set while it ran, and not persisted
 * @param missingPrivileges what Baton's account lacks there; null if there is no such account
 * @param filters each option by which it skips something, as an option file spells it
 * @param preparedXa each id, as XA COMMIT takes it
 */
public record Inspection(
    int series,
    Variables live,
    @Nullable Variables boot,
    Set<String> unsaved,
    @Nullable List<String> missingPrivileges,
    Set<String> plugins,
    List<String> keyless,
    List<String> nonTransactional,
    List<String> filters,
    List<String> preparedXa,
    GtidSet executed,
    @Nullable Channel channel) {}
