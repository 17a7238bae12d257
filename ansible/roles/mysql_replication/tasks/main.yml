---
- name: Refuse to restart servers that are in use
  ansible.builtin.assert:
    that: survey_members | length > 0 or survey_hosts | selectattr('table_count') | list == []
    fail_msg: These servers hold tables, and this would restart them; use adopt.yml.
    quiet: true

- name: Set up the server
  module_defaults:
    community.mysql.mysql_query:
      login_unix_socket: "{{ mysql_socket }}"
      login_user: "{{ mysql_admin_user }}"
      login_password: "{{ mysql_admin_password }}"
  vars:
    mysql_is_new: "{{ not survey_member and not survey.receiving and survey.name != survey_primary.name }}"
  block:
    - name: Compare a new replica with the primary
      community.mysql.mysql_query:
        query: SELECT GTID_SUBSET(%(own)s, %(executed)s) AND GTID_SUBSET(%(purged)s, %(own)s) AS fits
        named_args:
          own: "{{ survey.executed }}"
          executed: "{{ survey_primary.executed }}"
          purged: "{{ survey_primary.purged }}"
      register: mysql_comparison
      when: mysql_is_new

    - name: Refuse one that cannot follow it
      ansible.builtin.assert:
        that:
          - mysql_comparison.query_result[0][0].fits == 1
          - survey.executed | length > 0 or survey.table_count == 0
          - survey_primary.gtids == 1 or not survey_primary.member
        fail_msg: >-
          {{ inventory_hostname }} cannot follow {{ survey_primary.name }} by GTID; restore a recent backup of the
          cluster on it, or start its replication yourself and use adopt.yml.
        quiet: true
      when: mysql_is_new

    - name: Write the replication settings
      ansible.builtin.template: {src: replication.cnf.j2, dest: "{{ mysql_option_file }}", mode: "0644"}
      register: mysql_settings

    - name: Leave a member's restart to restart-mysql.yml
      ansible.builtin.debug:
        msg: The new settings take effect with restart-mysql.yml.
      when: survey_member and mysql_settings.changed

    - name: Restart a server that is not yet a member
      ansible.builtin.systemd: {name: "{{ mysql_service }}", state: restarted, enabled: true}
      when:
        - not survey_member
        - mysql_settings.changed or not survey.gtids or survey.server_id != mysql_server_id | int

    - name: Attach a new replica
      ansible.builtin.include_tasks: attach.yml
      when: mysql_is_new
