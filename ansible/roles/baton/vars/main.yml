---
baton_file:
  cluster: "{{ baton_cluster }}"
  node: "{{ inventory_hostname }}"
  zookeeper:
    connect: "{{ baton_zookeeper_connect }}"
    secret_file: zookeeper.secret
  mysql:
    host: "{{ common_address }}"
    port: "{{ mysql_port }}"
    socket: "{{ mysql_socket }}"
    password_file: mysql.password

baton_routing:
  http:
    listen: "{{ common_address }}:{{ baton_http_port }}"
  haproxy:
    runtime_api: >-
      {{ groups.haproxy | map('extract', common_addresses) | product([haproxy_runtime_port]) | map('join', ':') | join(',') }}

baton_is_primary: "{{ (baton_status.stdout | from_json).primary == inventory_hostname }}"
