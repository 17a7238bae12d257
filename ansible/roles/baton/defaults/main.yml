---
baton_package: "{{ query('fileglob', playbook_dir ~ '/../orchestrator/target/packages/baton_*.deb') | sort | last }}"
baton_zookeeper_connect: >-
  {{ groups.zookeeper | map('extract', common_addresses) | product([zookeeper_port]) | map('join', ':') | join(',') }}
baton_extra: {}
baton_health_retries: 120
