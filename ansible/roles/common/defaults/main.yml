---
mysql_service: mysql
mysql_port: 3306
mysql_socket: /run/mysqld/mysqld.sock
mysql_admin_user: root
mysql_admin_password: ""

zookeeper_port: 2181
baton_http_port: 7306
haproxy_runtime_port: 9999

# Where the hosts reach each other: cluster_address, else where Ansible does.
common_addresses: >-
  {%- set found = {} -%}
  {%- for name in groups.all -%}
  {%- set _ = found.update({name: hostvars[name].cluster_address | default(hostvars[name].ansible_host) | default(name)}) -%}
  {%- endfor -%}
  {{ found }}
common_address: "{{ common_addresses[inventory_hostname] }}"
