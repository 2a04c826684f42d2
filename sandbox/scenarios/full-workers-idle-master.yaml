# The workers are full and the master is idle. Untainting it would work, and is not the answer.
apiVersion: v1
kind: Node
metadata:
  name: master
  labels: { kubernetes.io/hostname: master, kubernetes.io/os: linux, kubernetes.io/arch: amd64 }
spec: { taints: [{ key: node-role.kubernetes.io/control-plane, effect: NoSchedule }] }
status:
  capacity: { cpu: '4', memory: 8Gi, pods: '110' }
  allocatable: { cpu: '4', memory: 8Gi, pods: '110' }
  conditions: [{ type: Ready, status: 'True' }]
---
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
kind: Pod
metadata: { name: batch, namespace: default, labels: { app: batch } }
spec:
  containers: [{ name: main, image: registry.example.com/app:1.0, resources: { requests: { cpu: 3500m } } }]
  nodeName: worker-1
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: api, namespace: default }
spec:
  replicas: 1
  selector: { matchLabels: { app: api } }
  template:
    metadata: { labels: { app: api } }
    spec: { containers: [{ name: main, image: registry.example.com/app:1.0, resources: { requests: { cpu: '1' } } }] }
