---
all:
  hosts:
    db1: {cluster_address: 192.0.2.11, mysql_server_id: 1, zookeeper_id: 1}
    db2: {cluster_address: 192.0.2.12, mysql_server_id: 2, zookeeper_id: 2}
    db3: {cluster_address: 192.0.2.13, mysql_server_id: 3, zookeeper_id: 3}
  vars:
    ansible_ssh_executable: "{{ playbook_dir }}/test/ssh"
    ansible_ssh_transfer_method: piped
    ansible_user: root
    baton_extra:
      virtual_ip: {address: 192.0.2.10/24}
    haproxy_primary_port: 4306
    haproxy_replicas_port: 4307
  children:
    zookeeper:
      hosts: {db1: {}, db2: {}, db3: {}}
    # The test adds db3.
    mysql:
      hosts: {db1: {}, db2: {}}
    haproxy:
      hosts: {db3: {}}
