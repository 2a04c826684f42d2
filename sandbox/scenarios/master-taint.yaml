# A one-node lab cluster keeps its master taint; three workloads wait on it.
apiVersion: v1
kind: Node
metadata:
  name: master-node
  labels: { kubernetes.io/hostname: master-node, kubernetes.io/os: linux, kubernetes.io/arch: amd64 }
spec: { taints: [{ key: node-role.kubernetes.io/master, effect: NoSchedule }] }
status:
  capacity: { cpu: '4', memory: 8Gi, pods: '110' }
  allocatable: { cpu: '4', memory: 8Gi, pods: '110' }
  conditions: [{ type: Ready, status: 'True' }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: mongo-express, namespace: default }
spec:
  replicas: 1
  selector: { matchLabels: { app: mongo-express } }
  template:
    metadata: { labels: { app: mongo-express } }
    spec: { containers: [{ name: main, image: registry.example.com/app:1.0 }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: mongodb-deployment, namespace: default }
spec:
  replicas: 1
  selector: { matchLabels: { app: mongodb-deployment } }
  template:
    metadata: { labels: { app: mongodb-deployment } }
    spec: { containers: [{ name: main, image: registry.example.com/app:1.0 }] }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: nginx-deployment, namespace: default }
spec:
  replicas: 1
  selector: { matchLabels: { app: nginx-deployment } }
  template:
    metadata: { labels: { app: nginx-deployment } }
    spec: { containers: [{ name: main, image: registry.example.com/app:1.0 }] }
