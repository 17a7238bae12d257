---
zookeeper_heap: 512m
