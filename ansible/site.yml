---
# Builds a cluster from empty MySQL servers, or brings one up to date with the inventory.
- name: Install ZooKeeper
  hosts: zookeeper
  roles: [common, zookeeper]

- name: Set up replication and Baton
  hosts: mysql
  roles: [common, survey, mysql_replication, baton]

- name: Install HAProxy
  hosts: haproxy
  roles: [common, haproxy]
