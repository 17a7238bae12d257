# Baton's file for one host. Copy it to /etc/baton/baton.yml, readable by root and the group mysql.
# A key that is commented out shows its default or an example. The cluster's policy is not here:
# see 'baton config get'.

# The same on every host.
cluster: shop
# This member's name.
node: db1

#state_dir: /var/lib/baton

# Who is promoted: a replica in the primary's zone first, then the highest priority.
#zone: east
#priority: 0
#never_promote: false

# The replica that this one is cascaded from.
#replicate_from: db2

zookeeper:
  connect: zk1:2181,zk2:2181,zk3:2181
  # Guards the cluster's znodes. Choose one, the same on every host. Paths start at this directory.
  secret_file: zookeeper.secret
  # How soon a lost leader is replaced.
  #session_timeout: 3s
  # TLS: the authority, and this host's certificate chain with its key.
  #tls_ca: zookeeper-ca.pem
  #tls_identity: zookeeper-client.pem
  # Only while 'baton rotate' changes the secret.
  #next_secret_file: zookeeper.next

mysql:
  # As the other hosts reach this server.
  host: db1.example.com
  #port: 3306
  # 'baton init' logs in through it.
  socket: /run/mysqld/mysqld.sock
  # The account that 'baton init' creates. Choose a password, the same on every host.
  #user: baton
  password_file: mysql.password
  # MySQL 5.7 only: where 'baton init' writes the boot settings.
  #option_file: /etc/mysql/conf.d/baton.cnf
  # Verifies each server's certificate. mysqld must be able to read this file too.
  #tls_ca: /etc/baton/mysql-ca.pem
  #tls_verify: identity
  # Only while 'baton rotate' changes the password.
  #next_password_file: mysql.next

# Role checks, metrics, the API and the dashboard. A load balancer needs more than loopback.
http:
  #listen: 127.0.0.1:7306
  # The token of the dashboard and the API. Default: one that the daemon makes in state_dir.
  #token_file: http.token
  # With both of these PEM files, the port speaks HTTPS only.
  #tls_cert: http.pem
  #tls_key: http.key

# Any host may lead, so keep all that follows the same on every host.

haproxy:
  #runtime_api: lb1:9999,lb2:9999
  #backend: primary

virtual_ip:
  #address: 192.0.2.10/24
  #interface: eth0

# Each is a line for /bin/sh, run with the daemon's rights.
hooks:
  #before_promotion: /usr/local/bin/announce
  #fence: /usr/local/bin/power-off
  #after_promotion: /usr/local/bin/update-dns
  #after_abort: /usr/local/bin/announce
  #timeout: 10s

alerts:
  #webhook_file: webhook.url
