---
- name: Install the package
  ansible.builtin.apt: {name: zookeeper, install_recommends: false, cache_valid_time: 86400}

- name: Write the configuration and the unit
  ansible.builtin.template: {src: "{{ item | basename }}.j2", dest: "{{ item }}", mode: "0644"}
  loop: [/etc/zookeeper/conf/zoo.cfg, /etc/systemd/system/zookeeper.service]
  register: zookeeper_files

- name: Start it
  ansible.builtin.systemd:
    name: zookeeper
    state: started
    enabled: true
    daemon_reload: "{{ zookeeper_files.changed }}"
  register: zookeeper_start

# One member at a time, each back in the quorum before the next goes. One that is not fails the rest.
- name: Restart a running member on its new files
  ansible.builtin.shell: |
    set -euo pipefail
    serves() { (exec 3<>"/dev/tcp/$1/{{ zookeeper_port }}" && echo srvr >&3 && grep -q ^Mode: <&3) 2>/dev/null; }
    for member in {{ groups.zookeeper | map('extract', common_addresses) | map('quote') | join(' ') }}; do
      serves "$member" || { echo "ZooKeeper at $member is not serving; mend it, then restart this one" >&2; exit 1; }
    done
    systemctl restart zookeeper
    for _ in {1..120}; do serves {{ common_address | quote }} && exit 0; sleep 0.5; done
    echo "it has not rejoined; see 'journalctl -u zookeeper'" >&2
    exit 1
  args: {executable: /bin/bash}
  throttle: 1
  when: zookeeper_files.changed and zookeeper_start.status.ActiveState == 'active'
  changed_when: true
