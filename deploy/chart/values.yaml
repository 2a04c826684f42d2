image:
  # Build it from deploy/Dockerfile and push it where your nodes can pull it.
  repository: docker.io/library/unpend
  # The chart's appVersion when empty.
  tag: ''
  # sha256:…, which then decides what is pulled.
  digest: ''
  pullPolicy: IfNotPresent
imagePullSecrets: []

slack:
  # Required. A Secret with SLACK_BOT_TOKEN, and SLACK_APP_TOKEN (Socket Mode) or SLACK_SIGNING_SECRET (HTTP).
  existingSecret: ''
  command: /pending

# Shown on every message. It is part of the Redis prefix, so changing it starts from nothing.
clusterName: kubernetes
# For a rebuilt cluster that takes over the old one's state: the id that the bot names when it refuses to start.
replaces: ''
language: en

alerts:
  # A channel id. Empty means no alerts, other than those that settings.routes take.
  channel: ''
  after: 2m

fixes:
  # Grants patch on nodes, under an admission policy that confines it.
  enabled: false
  # Slack user and user-group ids.
  approvers: []
  # Needs Kubernetes 1.30 or later. Without it, the token can change any field of a node.
  admissionPolicy: true
  # Buttons for changes to Deployments, StatefulSets and DaemonSets too. Grants patch on them, confined by a policy.
  workloads: false
  # Only in these namespaces, which must exist. Empty means all.
  workloadNamespaces: []

# The settings file: routes, ignore rules, channel limits and fix policy.
settings: {}

# For a one-node lab: the bot and Redis tolerate the control-plane taints, and Redis needs no PersistentVolumeClaim.
lab: false

redis:
  # An external Redis, in place of the bundled one: its URL, or a Secret with the key REDIS_URL.
  url: ''
  existingSecret: ''
  # The rest is for the bundled one. Its image may end in @sha256:….
  image: docker.io/library/redis:8-alpine
  # A Secret with the key REDIS_PASSWORD. Set it if the chart is rendered away from the cluster, as by Argo CD,
  # where a generated password would change on every render.
  passwordSecret: ''
  storage: 1Gi
  # The cluster's default when empty. Without one, the install is refused.
  storageClassName: ''
  # No volume: open threads, buttons and the history end with the pod.
  ephemeral: false
  resources:
    requests: { cpu: 20m, memory: 64Mi }

replicas: 1
# docs/performance.md has the measurements. Ask for 512Mi at 5,000 nodes.
resources:
  requests: { cpu: 100m, memory: 384Mi }
extraEnv: []

# These apply to the bot and to the bundled Redis.
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ''
podAnnotations: {}
podLabels: {}
# Each replaces the chart's own as a whole. Those meet the restricted Pod Security Standard as user 1000, or on
# OpenShift as the user that it assigns.
podSecurityContext: {}
securityContext: {}

networkPolicy:
  # Lets only the bot reach the bundled Redis, and only `from` reach the bot.
  enabled: false
  # NetworkPolicy peers, such as Prometheus and, in HTTP mode, the ingress controller. Empty means anyone.
  from: []

serviceMonitor:
  enabled: false
  labels: {}
