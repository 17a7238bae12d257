---
- name: Install the MySQL driver
  ansible.builtin.apt: {name: python3-pymysql, cache_valid_time: 86400}

- name: Look for a daemon's state
  ansible.builtin.stat: {path: /var/lib/baton/state.json, get_checksum: false, get_mime: false, get_attributes: false}
  register: survey_state

- name: Read the server
  community.mysql.mysql_query:
    login_unix_socket: "{{ mysql_socket }}"
    login_user: "{{ mysql_admin_user }}"
    login_password: "{{ mysql_admin_password }}"
    query: >-
      SELECT NOT @@read_only AS writable, @@server_id AS server_id, @@gtid_mode = 'ON' AS gtids,
      @@global.gtid_executed AS executed, @@global.gtid_purged AS purged, ({{ survey_count_tables }}) AS table_count,
      EXISTS (SELECT 1 FROM performance_schema.replication_connection_status
      WHERE channel_name = '' AND service_state = 'ON') AS receiving
  register: survey_server

- name: Note what was found
  ansible.builtin.set_fact:
    survey: "{{ survey_server.query_result[0][0] | combine({'name': inventory_hostname, 'member': survey_state.stat.exists}) }}"

- name: Require every server
  ansible.builtin.assert:
    that: groups.mysql | difference(ansible_play_hosts) == []
    fail_msg: The primary can be told only from all hosts of the group mysql; leave out --limit.
    quiet: true

- name: Require a primary
  ansible.builtin.assert:
    that: survey_writers | length > 0
    fail_msg: No server takes writes without being a replica; see 'baton status', or make the primary writable.
    quiet: true
