rule_files: [../../../deploy/monitoring/rules.yaml]
tests:
  - name: a healthy bot, with a blip, raises nothing
    interval: 1m
    input_series:
      - { series: unpend_settings_valid, values: 1+0x30 }
      - { series: unpend_ready, values: 1+0x17 0 0 1+0x10 }
      - { series: unpend_sweep_age_seconds, values: 2+0x17 90 2+0x11 }
      - { series: 'unpend_set_aside_total{kind="pod"}', values: 0+0x30 }
    promql_expr_test:
      - { expr: 'ALERTS{alertstate="firing"}', eval_time: 20m, exp_samples: [] }
  - name: each trouble raises its alert
    interval: 1m
    input_series:
      - { series: unpend_settings_valid, values: 0+0x30 }
      - { series: unpend_ready, values: 0+0x30 }
      - { series: unpend_sweep_age_seconds, values: 0+60x30 }
      - { series: 'unpend_set_aside_total{kind="job"}', values: 0+0x17 1+0x12 }
      - { series: 'unpend_set_aside_total{kind="pod"}', values: _x17 1+0x12 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="UnpendNotReady"}', value: 1 }
          - { labels: '{alertname="UnpendAlertsAreLate"}', value: 1 }
          - { labels: '{alertname="UnpendSettingsInvalid"}', value: 1 }
          - { labels: '{alertname="UnpendSetSomethingAside"}', value: 2 }
  - name: a bot that is gone
    interval: 1m
    input_series:
      - { series: unpend_settings_valid, values: 1+0x3 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples: [{ labels: '{alertname="UnpendAbsent"}', value: 1 }]
