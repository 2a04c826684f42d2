# Changing pool on worker-1 would strand the pods that select it. worker-2 has no pool label.
apiVersion: v1
kind: Node
metadata:
  name: worker-1
  labels: { kubernetes.io/hostname: worker-1, kubernetes.io/os: linux, kubernetes.io/arch: amd64, pool: web }
status:
  capacity: { cpu: '16', memory: 8Gi, pods: '110' }
  allocatable: { cpu: '16', memory: 8Gi, pods: '110' }
  conditions: [{ type: Ready, status: 'True' }]
---
apiVersion: v1
kind: Node
metadata:
  name: worker-2
  labels: { kubernetes.io/hostname: worker-2, kubernetes.io/os: linux, kubernetes.io/arch: amd64 }
status:
  capacity: { cpu: '4', memory: 8Gi, pods: '110' }
  allocatable: { cpu: '4', memory: 8Gi, pods: '110' }
  conditions: [{ type: Ready, status: 'True' }]
---
apiVersion: v1
kind: Pod
metadata: { name: shop, namespace: default, labels: { app: shop } }
spec:
  containers: [{ name: main, image: registry.example.com/app:1.0 }]
  nodeSelector: { pool: web }
  nodeName: worker-1
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: etl, namespace: default }
spec:
  replicas: 1
  selector: { matchLabels: { app: etl } }
  template:
    metadata: { labels: { app: etl } }
    spec: { containers: [{ name: main, image: registry.example.com/app:1.0 }], nodeSelector: { pool: batch } }
