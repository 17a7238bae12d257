---
- name: Create the account that replicates until Baton takes over
  community.mysql.mysql_query:
    query:
      - CREATE USER IF NOT EXISTS %(user)s IDENTIFIED BY %(password)s
      - GRANT REPLICATION SLAVE ON *.* TO %(user)s
    named_args: {user: "{{ mysql_replication_user }}", password: "{{ mysql_replication_password }}"}
  delegate_to: "{{ survey_primary.name }}"
  no_log: true

- name: Start replication
  community.mysql.mysql_query:
    query:
      - SET GLOBAL super_read_only = ON
      - STOP REPLICA FOR CHANNEL ''
      - >-
        CHANGE REPLICATION SOURCE TO SOURCE_HOST = %(host)s, SOURCE_PORT = {{ mysql_port | int }},
        SOURCE_USER = %(user)s, SOURCE_PASSWORD = %(password)s, SOURCE_AUTO_POSITION = 1, SOURCE_SSL = 1,
        SOURCE_CONNECT_RETRY = 1 FOR CHANNEL ''
      - START REPLICA FOR CHANNEL ''
    named_args:
      host: "{{ common_addresses[survey_primary.name] }}"
      user: "{{ mysql_replication_user }}"
      password: "{{ mysql_replication_password }}"
  changed_when: true
  no_log: true

- name: Let it catch up, unless it reports an error
  community.mysql.mysql_query:
    query: >-
      SELECT WAIT_FOR_EXECUTED_GTID_SET(%s, 5) AS behind,
      (SELECT last_error_message FROM performance_schema.replication_connection_status WHERE channel_name = '') AS receiver,
      (SELECT MAX(last_error_message) FROM performance_schema.replication_applier_status_by_worker
      WHERE channel_name = '') AS applier
    positional_args: ["{{ survey_primary.executed }}"]
  register: mysql_progress
  vars:
    mysql_row: "{{ mysql_progress.query_result[0][0] }}"
  until: mysql_row.behind == 0 or mysql_row.receiver or mysql_row.applier
  failed_when: mysql_row.behind != 0
  retries: "{{ mysql_catch_up_seconds // 5 }}"
  delay: 0

# What the primary held before it had GTIDs is in no log.
- name: Require the primary's tables
  community.mysql.mysql_query:
    query: SELECT ({{ survey_count_tables }}) AS table_count
  register: mysql_tables
  failed_when: mysql_tables.query_result[0][0].table_count != survey_primary.table_count
