package dev.baton.policies.routine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.policies.routine.IndexChange.Part;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class IndexStatementTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "CREATE INDEX i ON s.t (a, b(10) DESC)",
        "\uFEFFcreate index `i` using btree\r\non `s` . `t`(a asc,b (10) desc) algorithm inplace lock=none;\r\n",
        "-- why\nALTER TABLE s.t /* twice; */ ADD KEY i (a, b(10) DESC), ALGORITHM=INPLACE, LOCK=NONE"
      })
  void eachSpellingIsTheSameChange(String sql) {
    List<Part> parts = List.of(new Part("a", 0, false), new Part("b", 10, true));
    assertThat(IndexStatement.parse(sql))
        .isEqualTo(new IndexChange("s", "t", "i", parts, "", false));
  }

  @Test
  void quotedTextStaysText() {
    assertThat(IndexStatement.parse("ALTER TABLE `a``;b`.café DROP INDEX `x -- y`"))
        .isEqualTo(new IndexChange("a`;b", "café", "x -- y", List.of(), "", false));
    IndexChange change =
        IndexStatement.parse("CREATE INDEX i ON s.t (a) COMMENT 'it''s; #1' INVISIBLE");
    assertThat(change.comment()).isEqualTo("it's; #1");
    assertThat(change.invisible()).isTrue();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          CREATE UNIQUE INDEX i ON s.t (a)                  | constraint
          ALTER TABLE s.t DROP PRIMARY KEY                  | constraint
          ALTER TABLE s.t ADD FULLTEXT i (a)                | stops
          ALTER TABLE s.t ADD COLUMN c INT                  | only a plain
          ALTER TABLE s.t MODIFY c BIGINT                   | only a plain
          DROP TABLE s.t                                    | only a plain
          ALTER USER DROP INDEX i ON s.t                    | only a plain
          ALTER TABLE s.t ADD INDEX (a)                     | needs a name
          CREATE INDEX i ON s.t ((a + 1))                   | hidden column
          ALTER TABLE s.t ADD INDEX i (a), DROP COLUMN b    | one change
          DROP INDEX i ON s.t; DROP TABLE s.t               | one change
          """)
  void whatCannotBeRolledIsRefused(String sql, String why) {
    assertThatThrownBy(() -> IndexStatement.parse(sql))
        .isInstanceOf(IndexStatement.Unsafe.class)
        .hasMessageContaining(why);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ''                                                | expected CREATE INDEX
          CREATE INDEX i ON t (a)                           | with its schema
          CREATE INDEX i ON s.t (a                          | at the end
          CREATE INDEX `i ON s.t (a)                        | index's name
          CREATE INDEX i ON s.t (a) ALGORITHM=COPY          | INPLACE
          CREATE INDEX i ON s.t (a) /*! , DROP b */         | expected the end
          """)
  void aSlipIsNamed(String sql, String why) {
    assertThatThrownBy(() -> IndexStatement.parse(sql))
        .isExactlyInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining(why);
  }

  @Test
  void aLongStatementIsNotRead() {
    assertThatThrownBy(() -> IndexStatement.parse("(".repeat(5_000)))
        .hasMessageContaining("longer than");
  }
}
