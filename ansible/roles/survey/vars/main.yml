---
survey_count_tables: >-
  SELECT COUNT(*) FROM information_schema.tables
  WHERE table_schema NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema', 'baton')

survey_hosts: "{{ groups.mysql | map('extract', hostvars, 'survey') | list }}"
survey_members: "{{ survey_hosts | selectattr('member') | list }}"
survey_writers: "{{ (survey_members or survey_hosts) | selectattr('writable') | rejectattr('receiving') | list }}"
survey_primary: "{{ survey_writers | first }}"
survey_member: "{{ survey.member }}"
