# For 'promtool test rules'.
rule_files: [../../../../packaging/prometheus/baton.rules.yml]
evaluation_interval: 15s
tests:
  - name: one daemon that is cut off raises only its own alert
    interval: 1m
    input_series:
      - {series: 'baton_failover_ready{cluster="shop",node="db1"}', values: 0x10}
      - {series: 'baton_record_readable{cluster="shop",node="db1"}', values: 0x10}
      - {series: 'baton_failover_ready{cluster="shop",node="db2"}', values: 1x10}
    promql_expr_test:
      - expr: count by (alertname, node) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples: [{labels: '{alertname="BatonCannotReadRecord",node="db1"}', value: 1}]

  - name: with ZooKeeper down nothing says whether it is paused, and the page goes out
    interval: 1m
    input_series:
      - {series: 'baton_failover_ready{cluster="shop",node="db1"}', values: 1 0x10}
    alert_rule_test:
      - {alertname: BatonCannotFailOver, eval_time: 1m, exp_alerts: []}
      - alertname: BatonCannotFailOver
        eval_time: 1m15s
        exp_alerts:
          - exp_labels: {cluster: shop, severity: critical}
            exp_annotations: {summary: "shop cannot fail over; 'baton status' says why"}

  - name: a pause is quiet until it looks forgotten
    interval: 1m
    input_series:
      - {series: 'baton_failover_ready{cluster="shop",node="db1"}', values: 0x40}
      - {series: 'baton_healthy{cluster="shop",node="db1"}', values: 0x40}
      - {series: 'baton_paused{cluster="shop",node="db1"}', values: 1x40}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 29m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 31m
        exp_samples: [{labels: '{alertname="BatonLeftPaused"}', value: 1}]

  - name: each other fault raises its alert, and a failover's lapses
    interval: 1m
    input_series:
      - {series: 'baton_primary_writable{cluster="shop",node="db1"}', values: 0x10 1x10}
      - {series: 'baton_healthy{cluster="shop",node="db1"}', values: 0x10 1x10}
      - {series: 'baton_copies{cluster="shop",node="db1"}', values: 0x10 1x10}
      - {series: 'baton_copies_wanted{cluster="shop",node="db1"}', values: 1x20}
      - {series: 'baton_member_lag_seconds{cluster="shop",node="db1",member="db2"}', values: 45x10 0x10}
      - {series: 'baton_last_automatic_failover_timestamp_seconds{cluster="shop",node="db1"}', values: 0 60x20}
      - {series: 'up{job="baton",instance="db3:7306"}', values: 0x10 1x10}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="BatonNoWritablePrimary"}', value: 1}
          - {labels: '{alertname="BatonUnhealthy"}', value: 1}
          - {labels: '{alertname="BatonWritesUnderCopied"}', value: 1}
          - {labels: '{alertname="BatonReplicaLagging"}', value: 1}
          - {labels: '{alertname="BatonFailedOver"}', value: 1}
          - {labels: '{alertname="BatonDaemonDown"}', value: 1}
      - {expr: ALERTS, eval_time: 20m, exp_samples: []}
