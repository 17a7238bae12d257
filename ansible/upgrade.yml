---
# The package restarts the daemon, which changes nothing in MySQL.
- name: Upgrade Baton host by host
  hosts: mysql
  serial: 1
  tasks:
    - name: Start from a healthy cluster
      ansible.builtin.import_role: {name: baton, tasks_from: healthy}
      when: inventory_hostname == ansible_play_hosts_all[0]

    - name: Install the new package
      ansible.builtin.import_role: {name: baton, tasks_from: package}

    - name: Wait for its daemon
      ansible.builtin.import_role: {name: baton, tasks_from: healthy}
