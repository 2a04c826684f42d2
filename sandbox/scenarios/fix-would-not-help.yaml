# The scheduler reports the taint only. Without it the pod still would not fit, so no button.
apiVersion: v1
kind: Node
metadata:
  name: worker-1
  labels: { kubernetes.io/hostname: worker-1, kubernetes.io/os: linux, kubernetes.io/arch: amd64 }
spec: { taints: [{ key: dedicated, value: ml, effect: NoSchedule }] }
status:
  capacity: { cpu: '4', memory: 8Gi, pods: '110' }
  allocatable: { cpu: '4', memory: 8Gi, pods: '110' }
  conditions: [{ type: Ready, status: 'True' }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: trainer, namespace: default }
spec:
  replicas: 1
  selector: { matchLabels: { app: trainer } }
  template:
    metadata: { labels: { app: trainer } }
    spec:
      containers: [{ name: main, image: registry.example.com/app:1.0, resources: { requests: { memory: 12Gi } } }]
