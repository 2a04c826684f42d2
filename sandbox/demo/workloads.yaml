# Five workloads, each stuck for a reason of its own: no fix for one lets in another.

# Healthy.
apiVersion: apps/v1
kind: Deployment
metadata: { name: web, namespace: default }
spec:
  replicas: 2
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec:
      containers:
        - name: main
          image: registry.example.com/web:1.0
          resources: { requests: { cpu: 250m, memory: 256Mi } }
---
# Selects the master, and does not tolerate its taint.
apiVersion: apps/v1
kind: Deployment
metadata: { name: mongo-express, namespace: default }
spec:
  replicas: 1
  selector: { matchLabels: { app: mongo-express } }
  template:
    metadata: { labels: { app: mongo-express } }
    spec:
      nodeSelector: { kubernetes.io/hostname: master-node }
      containers:
        - name: main
          image: registry.example.com/mongo-express:1.0
          resources: { requests: { cpu: 100m, memory: 128Mi } }
---
# Selects a label that no node has.
apiVersion: apps/v1
kind: Deployment
metadata: { name: ingress-controller, namespace: default }
spec:
  replicas: 1
  selector: { matchLabels: { app: ingress-controller } }
  template:
    metadata: { labels: { app: ingress-controller } }
    spec:
      nodeSelector: { app: ingress }
      containers:
        - name: main
          image: registry.example.com/ingress-controller:1.0
          resources: { requests: { cpu: 100m, memory: 128Mi } }
---
# Its pool's only node is cordoned.
apiVersion: apps/v1
kind: Deployment
metadata: { name: api, namespace: default }
spec:
  replicas: 2
  selector: { matchLabels: { app: api } }
  template:
    metadata: { labels: { app: api } }
    spec:
      nodeSelector: { pool: api }
      containers:
        - name: main
          image: registry.example.com/api:1.0
          resources: { requests: { cpu: 500m, memory: 512Mi } }
---
# Asks for more memory than any node has, which no change to a node can fix.
apiVersion: apps/v1
kind: Deployment
metadata: { name: trainer, namespace: default }
spec:
  replicas: 1
  selector: { matchLabels: { app: trainer } }
  template:
    metadata: { labels: { app: trainer } }
    spec:
      containers:
        - name: main
          image: registry.example.com/trainer:1.0
          resources: { requests: { cpu: '2', memory: 64Gi } }
---
# Its pool has room for one of its two pods.
apiVersion: apps/v1
kind: Deployment
metadata: { name: reports, namespace: default }
spec:
  replicas: 2
  selector: { matchLabels: { app: reports } }
  template:
    metadata: { labels: { app: reports } }
    spec:
      nodeSelector: { pool: batch }
      containers:
        - name: main
          image: registry.example.com/reports:1.0
          resources: { requests: { cpu: '5', memory: 1Gi } }
