---
# Named to be read after the package's own file, which may bind mysqld to loopback.
mysql_option_file: /etc/mysql/mysql.conf.d/zz-replication.cnf
mysql_bind_address: "*"
mysql_options: {}
mysql_replication_user: first_replication
mysql_catch_up_seconds: 3600
