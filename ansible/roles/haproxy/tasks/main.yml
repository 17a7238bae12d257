---
- name: Install the package
  ansible.builtin.apt: {name: haproxy, install_recommends: false, cache_valid_time: 86400}

- name: Write the configuration
  ansible.builtin.template:
    src: haproxy.cfg.j2
    dest: /etc/haproxy/haproxy.cfg
    mode: "0644"
    validate: /usr/sbin/haproxy -c -f %s
  register: haproxy_config

- name: Run it
  ansible.builtin.systemd:
    name: haproxy
    state: "{{ 'reloaded' if haproxy_config.changed else 'started' }}"
    enabled: true
