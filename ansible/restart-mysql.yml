---
- name: Find the primary
  hosts: mysql
  tasks:
    - name: Start from a healthy cluster
      ansible.builtin.import_role: {name: baton, tasks_from: healthy}

    - name: Sort the hosts by role
      ansible.builtin.group_by:
        key: "baton_{{ 'primary' if baton_is_primary else 'replicas' }}"
      changed_when: false

- name: Restart MySQL host by host, the primary last
  hosts: baton_replicas:baton_primary
  serial: 1
  roles: [common]
  tasks:
    # The unit's stop hook would do this too, but could not call the stop off if it failed.
    - name: Switch over
      ansible.builtin.command: baton switchover --yes
      when: baton_is_primary
      changed_when: true

    - name: Let the others follow the new primary
      ansible.builtin.import_role: {name: baton, tasks_from: healthy}
      when: inventory_hostname in groups.baton_primary | default([])

    - name: Restart MySQL
      ansible.builtin.systemd: {name: "{{ mysql_service }}", state: restarted}

    - name: Wait until it replicates again
      ansible.builtin.import_role: {name: baton, tasks_from: healthy}
