# A settings file for UNPEND_CONFIG. As it stands it changes nothing; docs/settings.md explains each key.

# fixes:
#   actions: [uncordon, remove-taint, label-node]
#   nodes: ['worker-*']
#   protectedKeys: ['example.com/*']
#   lowRiskKeys: [maintenance]
#   workloads: true
#   workloadNamespaces: [shop]
#   namespaceApprovers:
#     shop: [S0123456789]
#   highRiskApprovals: 2
#   offerLifetime: 30m

# routes:
#   - namespaces: [shop, 'shop-*']
#     channel: C0123456789
#     language: zh-CN
#     after: 5m
#     mention: [S0123456789]

# namespaceRouting:
#   enabled: true
#   namespaces: ['team-*']

# ignore:
#   - namespaces: [ci]

# channels:
#   C0123456789:
#     namespaces: [shop, 'shop-*']
#     hideTaints: true
#     clusters: ['prod-*', staging]
#     defaultClusters: ['prod-*']

# pullRequests:
#   forges:
#     - kind: github
#       url: https://github.com
#       tokenEnv: FORGE_TOKEN
#       repositories: [acme/deploy, 'acme/team-*']
#   chartHosts:
#     - https://charts.example.com
#     - url: oci://registry.example.com/charts
#       usernameEnv: CHARTS_USER
#       passwordEnv: CHARTS_PASSWORD
#   anyoneMayOpen: true

# runbooks:
#   - name: add-nodes
#     url: https://automation.example.com/add-nodes
#     secretEnv: RUNBOOK_SECRET
#     pools: [general]
#     maxNodes: 5

# keepIncidents: 90d
