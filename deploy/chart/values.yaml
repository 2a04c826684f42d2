image:
  # Build it from deploy/Dockerfile and push it where your nodes can pull it.
  repository: docker.io/library/unpend
  # The chart's appVersion when empty.
  tag: ''
  # sha256:…, which then decides what is pulled.
  digest: ''
  pullPolicy: IfNotPresent
imagePullSecrets: []

# receiver takes Slack's requests. agent leaves that to a receiver on the same Redis. remote runs nothing, and only
# grants the permissions for an agent that runs beside its receiver. See docs/fleet.md.
role: receiver

keys:
  # A Secret made from the output of `unpend keys`, or for an agent `unpend keys --agent`. An agent with fixes needs it.
  existingSecret: ''

# Agents for other clusters, beside this receiver.
agents: []
#  - name: prod-eu
#    kubeconfigSecret: prod-eu-kubeconfig # with the key kubeconfig
#    keysSecret: prod-eu-keys # needed with approvers
#    approvers: [U0123456789]
#    alerts: { channel: C0123456789 } # the receiver's by default
#    settings: {} # its own settings file; also takes resources and replaces

slack:
  # Required. A Secret with SLACK_BOT_TOKEN, and SLACK_APP_TOKEN (Socket Mode) or SLACK_SIGNING_SECRET (HTTP).
  # An agent needs only the first.
  existingSecret: ''
  command: /pending

# Shown on every message. It is part of the Redis prefix, so changing it starts from nothing.
# After a change, run `unpend forget OLD-NAME`, or lists go on naming the old cluster as silent.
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

# The settings file: routes, ignore rules, channel limits and fix policy. A change needs no restart.
settings: {}

# With forges in settings.pullRequests, the chart also runs a renderer that has no token, Secret or egress.
pullRequests:
  # A Secret with a key for each variable that settings.pullRequests names, as in tokenEnv.
  existingSecret: ''
  # When empty, it asks for 50m and 128Mi, and is limited to 2 CPUs and 2Gi.
  rendererResources: {}

# For a one-node lab: the bot and Redis tolerate the control-plane taints, and Redis needs no PersistentVolumeClaim.
lab: false

redis:
  # An external Redis, in place of the bundled one: its URL, or a Secret with the key REDIS_URL.
  url: ''
  existingSecret: ''
  # The rest is for the bundled one. Its image may end in @sha256:….
  image: docker.io/library/redis:8-alpine
  # A Secret with the key REDIS_PASSWORD. When empty, the bot's pod makes a random password as it first starts.
  passwordSecret: ''
  networkPolicy:
    # Lets only the bot and the agents beside it reach Redis.
    enabled: true
    # Further NetworkPolicy peers, such as an agent that another release installs.
    from: []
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
# For the bot and its agents, such as a CA certificate to name in NODE_EXTRA_CA_CERTS. See docs/setup.md.
extraVolumes: []
extraVolumeMounts: []

# These apply to the bot, the bundled Redis and, but for podAnnotations, the renderer.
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
  # Lets only `from` reach the bot, and gives the bundled Redis no egress.
  enabled: false
  # NetworkPolicy peers, such as Prometheus and, in HTTP mode, the ingress controller. Empty means anyone.
  from: []

serviceMonitor:
  enabled: false
  labels: {}
