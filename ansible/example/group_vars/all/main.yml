---
baton_cluster: shop

# Define the vault_ variables with: ansible-vault create group_vars/all/vault.yml
baton_mysql_password: "{{ vault_baton_mysql_password }}"
baton_zookeeper_secret: "{{ vault_baton_zookeeper_secret }}"
mysql_admin_password: "{{ vault_mysql_admin_password }}"
mysql_replication_password: "{{ vault_mysql_replication_password }}"

# Any other keys of a host's file.
# baton_extra:
#   virtual_ip: {address: 192.0.2.10/24}
