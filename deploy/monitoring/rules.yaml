# For Prometheus's rule_files. With the Prometheus Operator, put `groups` under the spec of a PrometheusRule.
groups:
  - name: unpend
    rules:
      - alert: UnpendAbsent
        expr: absent(unpend_settings_valid)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No Unpend instance is being scraped, so stuck pods may go unreported.
      - alert: UnpendNotReady
        expr: unpend_ready == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Unpend cannot reach Kubernetes, Slack or Redis. Its /readyz says which.
      - alert: UnpendAlertsAreLate
        expr: unpend_sweep_age_seconds > 60
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Unpend has not got through all the stuck pods for over a minute.
      - alert: UnpendSettingsInvalid
        expr: unpend_settings_valid == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Unpend's settings file is wrong, and it still uses the last good one. Its log says why.
      - alert: UnpendSetSomethingAside
        # It is counted just after a restart, so the first sample that is scraped may already be above zero.
        expr: increase(unpend_set_aside_total[15m]) > 0 or (unpend_set_aside_total > 0 unless unpend_set_aside_total offset 15m)
        labels: { severity: warning }
        annotations:
          summary: A job or a pod has twice been in hand when Unpend died. Please report it as a bug.
