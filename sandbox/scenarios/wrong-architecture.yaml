# The pod wants arm64. A label cannot change a CPU.
apiVersion: v1
kind: Node
metadata:
  name: worker-1
  labels: { kubernetes.io/hostname: worker-1, kubernetes.io/os: linux, kubernetes.io/arch: amd64 }
status:
  capacity: { cpu: '4', memory: 8Gi, pods: '110' }
  allocatable: { cpu: '4', memory: 8Gi, pods: '110' }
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
kind: Node
metadata:
  name: worker-3
  labels: { kubernetes.io/hostname: worker-3, kubernetes.io/os: linux, kubernetes.io/arch: amd64 }
status:
  capacity: { cpu: '4', memory: 8Gi, pods: '110' }
  allocatable: { cpu: '4', memory: 8Gi, pods: '110' }
  conditions: [{ type: Ready, status: 'True' }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: edge, namespace: default }
spec:
  replicas: 1
  selector: { matchLabels: { app: edge } }
  template:
    metadata: { labels: { app: edge } }
    spec:
      containers: [{ name: main, image: registry.example.com/app:1.0 }]
      nodeSelector: { kubernetes.io/arch: arm64 }
