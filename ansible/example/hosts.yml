---
zookeeper:
  hosts:
    zk1: {ansible_host: 192.0.2.21, zookeeper_id: 1}
    zk2: {ansible_host: 192.0.2.22, zookeeper_id: 2}
    zk3: {ansible_host: 192.0.2.23, zookeeper_id: 3}

# In a new cluster the first host becomes the primary.
mysql:
  hosts:
    db1: {ansible_host: 192.0.2.11, mysql_server_id: 1}
    db2: {ansible_host: 192.0.2.12, mysql_server_id: 2}
    db3: {ansible_host: 192.0.2.13, mysql_server_id: 3}

# Optional.
haproxy:
  hosts:
    lb1: {ansible_host: 192.0.2.31}
