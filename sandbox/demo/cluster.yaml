# Four workloads, each stuck for a reason of its own: no fix for one lets in another.
apiVersion: v1
kind: Node
metadata:
  name: master-node
  labels:
    kubernetes.io/hostname: master-node
    kubernetes.io/os: linux
    kubernetes.io/arch: amd64
spec:
  taints:
    - { key: node-role.kubernetes.io/master, effect: NoSchedule }
status:
  capacity: { cpu: '4', memory: 8Gi, pods: '110' }
  allocatable: { cpu: '4', memory: 8Gi, pods: '110' }
  conditions: [{ type: Ready, status: 'True' }]
---
apiVersion: v1
kind: Node
metadata:
  name: worker-1
  labels:
    kubernetes.io/hostname: worker-1
    kubernetes.io/os: linux
    kubernetes.io/arch: amd64
status:
  capacity: { cpu: '8', memory: 16Gi, pods: '110' }
  allocatable: { cpu: '8', memory: 16Gi, pods: '110' }
  conditions: [{ type: Ready, status: 'True' }]
---
apiVersion: v1
kind: Node
metadata:
  name: worker-2
  labels:
    kubernetes.io/hostname: worker-2
    kubernetes.io/os: linux
    kubernetes.io/arch: amd64
    pool: api
spec:
  unschedulable: true
status:
  capacity: { cpu: '8', memory: 16Gi, pods: '110' }
  allocatable: { cpu: '8', memory: 16Gi, pods: '110' }
  conditions: [{ type: Ready, status: 'True' }]
---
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
