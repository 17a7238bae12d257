---
# Leaves plain replication, ZooKeeper and HAProxy running.
- name: Remove Baton
  hosts: mysql
  tasks:
    - name: Require the cluster's name, and every host
      ansible.builtin.assert:
        that:
          - confirm | default('') == baton_cluster
          - groups.mysql | difference(ansible_play_hosts) == []
        fail_msg: This ends failover for the whole cluster; add -e confirm={{ baton_cluster }}, and no --limit.
        quiet: true

    # The first host releases them all; on MySQL 5.7 each must then clear its own option file.
    - name: Release the cluster
      ansible.builtin.command:
        cmd: baton release --yes
        removes: /var/lib/baton/state.json
      throttle: 1

    - name: Remove the package, which stops the daemon
      ansible.builtin.apt: {name: baton, state: absent, purge: true}

    # The rest of /var/lib/baton stays, as it may hold salvaged transactions.
    - name: Remove its files
      ansible.builtin.file: {path: "{{ item }}", state: absent}
      loop: [/var/lib/baton/state.json, /etc/baton, /var/cache/baton.deb]
