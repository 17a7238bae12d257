---
# On standard input: Ansible would put an environment variable in the command line.
- name: Run baton init
  ansible.builtin.shell:
    cmd: >-
      IFS= read -r BATON_ADMIN_PASSWORD && export BATON_ADMIN_PASSWORD &&
      baton init --admin-user {{ mysql_admin_user | quote }} --yes
    stdin: "{{ mysql_admin_password }}\n"
  register: baton_init
  # ZooKeeper may still be electing, and a cascaded replica is refused until its source has joined.
  until: baton_init.rc in [0, 2]
  retries: 4
  delay: 1
  changed_when: true
  ignore_errors: true
  no_log: true

- name: Say why it failed
  ansible.builtin.fail:
    msg: "{{ baton_init.stderr }}"
  when: baton_init is failed
