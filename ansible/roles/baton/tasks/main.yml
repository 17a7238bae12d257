---
# A member gets a new package from upgrade.yml, one host at a time.
- name: Install Baton
  ansible.builtin.import_tasks: package.yml
  when: not survey_member

- name: Write the secrets
  ansible.builtin.copy:
    content: "{{ item.value }}\n"
    dest: /etc/baton/{{ item.key }}
    group: mysql
    mode: "0640"
    # A new password in the file alone would lock the daemon out.
    force: "{{ not survey_member }}"
  loop: "{{ {'mysql.password': baton_mysql_password, 'zookeeper.secret': baton_zookeeper_secret} | dict2items }}"
  no_log: true

- name: Write the host's file
  ansible.builtin.copy:
    content: >
      {{ baton_file | combine(baton_routing if groups.haproxy | default([]) else {}, baton_extra, recursive=true)
      | to_nice_yaml(indent=2) | trim }}
    dest: /etc/baton/baton.yml
    group: mysql
    mode: "0640"
  # It may hold a webhook's address.
  diff: false
  register: baton_config

- name: Initialise the primary
  ansible.builtin.import_tasks: init.yml
  when: not survey_member and inventory_hostname == survey_primary.name

- name: Initialise the replicas
  ansible.builtin.import_tasks: init.yml
  when: not survey_member and inventory_hostname != survey_primary.name

- name: Start the daemon
  ansible.builtin.systemd: {name: baton, state: started, enabled: true}
  register: baton_start

# One at a time, and none after one that has not come back.
- name: Restart a running daemon on its new file
  ansible.builtin.shell: |
    healthy() { for _ in $(seq {{ baton_health_retries | int }}); do baton status >/dev/null 2>&1 && return; sleep 1; done; baton status; }
    healthy && systemctl restart baton && healthy
  throttle: 1
  when: baton_config.changed and baton_start.status.ActiveState == 'active'
  changed_when: true

- name: Check the result
  ansible.builtin.import_tasks: healthy.yml
