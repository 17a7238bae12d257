---
# Makes a replica and a member of each host in the group mysql that is not yet one.
- name: Add the new servers
  hosts: mysql
  roles:
    - common
    - survey
    - role: mysql_replication
      when: not survey_member
    - role: baton
      when: not survey_member

- name: Add them to HAProxy
  hosts: haproxy
  roles: [common, haproxy]
