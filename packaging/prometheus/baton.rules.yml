# Every daemon describes the whole cluster. The rules take the best view of it, so that one daemon
# that is cut off raises only its own alert. BatonDaemonDown expects the job to be named "baton".
groups:
  - name: baton
    rules:
      - alert: BatonCannotFailOver
        expr: max by (cluster) (baton_failover_ready) == 0 unless max by (cluster) (baton_paused) == 1
        for: 15s
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.cluster }} cannot fail over; 'baton status' says why"

      - alert: BatonNoWritablePrimary
        expr: max by (cluster) (baton_primary_writable) == 0
        for: 15s
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.cluster }} has no writable primary"

      - alert: BatonWritesUnderCopied
        expr: max by (cluster) (baton_copies) < max by (cluster) (baton_copies_wanted)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Writes to {{ $labels.cluster }} have fewer copies than semi_sync.wait_count"

      - alert: BatonFailedOver
        expr: time() - max by (cluster) (baton_last_automatic_failover_timestamp_seconds > 0) < 900
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.cluster }} has failed over; see 'baton history'"

      - alert: BatonUnhealthy
        expr: max by (cluster) (baton_healthy) == 0 unless max by (cluster) (baton_paused) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.cluster }} is not healthy; 'baton status' says why"

      - alert: BatonReplicaLagging
        expr: min by (cluster, member) (baton_member_lag_seconds) > 30
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.member }} of {{ $labels.cluster }} lags by {{ $value | humanizeDuration }}"

      - alert: BatonLeftPaused
        expr: max by (cluster) (baton_paused) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.cluster }} is still paused and will not fail over; 'baton resume' ends that"

      - alert: BatonCannotReadRecord
        expr: baton_record_readable == 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "The daemon of {{ $labels.node }} cannot read {{ $labels.cluster }} in ZooKeeper"

      - alert: BatonDaemonDown
        expr: up{job="baton"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The daemon at {{ $labels.instance }} does not answer"
