rule_files: [../../../deploy/monitoring/rules.yaml]
tests:
  - name: a healthy bot, with a blip, raises nothing
    input_series:
      - { series: unpend_settings_valid, values: 1x30 }
      - { series: unpend_ready, values: 1x17 0 0 1x10 }
      - { series: unpend_sweep_age_seconds, values: 2x17 90 2x11 }
      - { series: 'unpend_set_aside_total{kind="pod"}', values: 0x30 }
    promql_expr_test:
      - { expr: 'ALERTS{alertstate="firing"}', eval_time: 20m, exp_samples: [] }
  - name: each trouble raises its alert
    input_series:
      - { series: unpend_settings_valid, values: 0x30 }
      - { series: unpend_ready, values: 0x30 }
      - { series: unpend_sweep_age_seconds, values: 0+60x30 }
      - { series: 'unpend_set_aside_total{kind="job"}', values: 0x17 1x12 }
      - { series: 'unpend_set_aside_total{kind="pod"}', values: _x17 1x12 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="UnpendNotReady"}', value: 1 }
          - { labels: '{alertname="UnpendAlertsAreLate"}', value: 1 }
          - { labels: '{alertname="UnpendSettingsInvalid"}', value: 1 }
          - { labels: '{alertname="UnpendSetSomethingAside"}', value: 2 }
  - name: a bot that is gone
    input_series:
      - { series: unpend_settings_valid, values: 1x3 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples: [{ labels: '{alertname="UnpendAbsent"}', value: 1 }]
