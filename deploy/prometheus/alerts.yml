# Example alerts for a master that Prometheus scrapes under the job name hakube.
groups:
  - name: hakube
    rules:
      - alert: HakubeMasterDown
        expr: up{job="hakube"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The master does not answer. The cluster runs on, but nothing is renewed, rebooted or snapshotted.

      - alert: HakubeAutomaticRunsPaused
        expr: hakube_automatic_runs_paused == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The master was restored or superseded, and does nothing by itself. See "hkmaster status".

      - alert: HakubeMinionsDisconnected
        expr: hakube_minions{state="accepted"} - ignoring(state) hakube_minions_connected > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: '{{ $value }} minions are not connected. See "hkmaster minion list".'

      - alert: HakubeRunFailed
        expr: hakube_last_run_failed == 1 and time() - hakube_last_run_end_timestamp_seconds < 86400
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: 'The last run of {{ $labels.name }} failed. See "hkmaster orch list".'

      - alert: HakubeLockHeldLong
        expr: hakube_lock_age_seconds{maintenance="false"} > 3600
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.minion }} has been out of service for {{ $value | humanizeDuration }}. See "hkmaster lock list".'

      - alert: HakubeMaintenanceForgotten
        expr: hakube_lock_age_seconds{maintenance="true"} > 3 * 86400
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.minion }} has been in maintenance for {{ $value | humanizeDuration }}.'

      - alert: HakubeCertificatesOverdue
        expr: hakube_certificates_overdue > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: '{{ $value }} certificates should have been renewed. See "hkmaster cert list".'

      # Lower this if certificates:lifetime is under a month.
      - alert: HakubeCertificateExpiresSoon
        expr: hakube_certificate_expiry_timestamp_seconds - time() < 7 * 86400
        labels: {severity: critical}
        annotations:
          summary: 'A certificate of the kind {{ $labels.kind }} expires in {{ $value | humanizeDuration }}. See "hkmaster cert list".'

      - alert: HakubeNodesDrifted
        expr: hakube_drifted_nodes + hakube_drift_unchecked_nodes > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: '{{ $value }} nodes differ from the applied files, or could not be checked. See "hkmaster status".'

      - alert: HakubeSnapshotLate
        expr: time() - hakube_last_snapshot_timestamp_seconds > 2 * (hakube_snapshot_interval_seconds > 0)
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: Scheduled snapshots of etcd have stopped. See "hkmaster snapshot list".

      - alert: HakubeBackupLate
        expr: time() - hakube_last_backup_timestamp_seconds > 2 * (hakube_backup_interval_seconds > 0)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Scheduled backups of the master have stopped. See "hkmaster status".

      - alert: HakubeCallsRefused
        expr: increase(hakube_refused_calls_total[15m]) > 20
        labels: {severity: warning}
        annotations:
          summary: Somebody keeps calling the master without the right to. See "hkmaster audit --since 1h".

      - alert: HakubeAuditFailing
        expr: increase(hakube_audit_failures_total[15m]) > 0
        labels: {severity: critical}
        annotations:
          summary: The audit trail cannot be written, so remote operators can change nothing. Check the master's disk.
