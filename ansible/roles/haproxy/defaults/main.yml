---
haproxy_primary_port: 3306
haproxy_replicas_port: 3307
haproxy_replica_lag: 5s
