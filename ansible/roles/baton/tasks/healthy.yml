---
- name: Wait until the cluster is healthy
  ansible.builtin.command: baton status --json
  register: baton_status
  until: baton_status.rc != 1
  retries: "{{ baton_health_retries }}"
  delay: 1
  changed_when: false
  check_mode: false
