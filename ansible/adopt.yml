---
# Puts running replication under Baton. MySQL is not restarted, and its option files are left alone.
- name: Install ZooKeeper
  hosts: zookeeper
  roles: [common, zookeeper]

- name: Adopt the servers
  hosts: mysql
  roles: [common, survey]
  tasks:
    - name: Require one primary
      ansible.builtin.assert:
        that: survey_writers | length == 1
        fail_msg: "{{ survey_writers | map(attribute='name') | join(', ') }} all take writes; start replication first."
        quiet: true

    - name: Install and initialise Baton
      ansible.builtin.import_role: {name: baton}

- name: Install HAProxy
  hosts: haproxy
  roles: [common, haproxy]
