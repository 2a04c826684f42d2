# Requests, not usage, fill every node to 3800m of 4. 200m would fit.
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
apiVersion: v1
kind: Pod
metadata: { name: batch-1, namespace: default, labels: { app: batch-1 } }
spec:
  containers: [{ name: main, image: registry.example.com/app:1.0, resources: { requests: { cpu: 3800m } } }]
  nodeName: worker-1
---
apiVersion: v1
kind: Pod
metadata: { name: batch-2, namespace: default, labels: { app: batch-2 } }
spec:
  containers: [{ name: main, image: registry.example.com/app:1.0, resources: { requests: { cpu: 3800m } } }]
  nodeName: worker-2
---
apiVersion: v1
kind: Pod
metadata: { name: batch-3, namespace: default, labels: { app: batch-3 } }
spec:
  containers: [{ name: main, image: registry.example.com/app:1.0, resources: { requests: { cpu: 3800m } } }]
  nodeName: worker-3
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: checkout, namespace: default }
spec:
  replicas: 1
  selector: { matchLabels: { app: checkout } }
  template:
    metadata: { labels: { app: checkout } }
    spec: { containers: [{ name: main, image: registry.example.com/app:1.0, resources: { requests: { cpu: 500m } } }] }
