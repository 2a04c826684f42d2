apiVersion: v1
kind: Node
metadata:
  name: gpu-1
  labels:
    kubernetes.io/hostname: gpu-1
    kubernetes.io/os: linux
    kubernetes.io/arch: amd64
    pool: gpu
spec:
  taints:
    - { key: nvidia.com/gpu, value: present, effect: NoSchedule }
status:
  capacity: { cpu: '8', memory: 32Gi, pods: '110', nvidia.com/gpu: '2' }
  allocatable: { cpu: '8', memory: 32Gi, pods: '110', nvidia.com/gpu: '2' }
  conditions: [{ type: Ready, status: 'True' }]
---
# Needs a GPU, and does not tolerate the taint of the node that has them.
apiVersion: apps/v1
kind: Deployment
metadata: { name: infer, namespace: default }
spec:
  replicas: 2
  selector: { matchLabels: { app: infer } }
  template:
    metadata: { labels: { app: infer } }
    spec:
      containers:
        - name: main
          image: registry.example.com/infer:1.0
          resources: { requests: { cpu: '1', memory: 4Gi }, limits: { nvidia.com/gpu: '1' } }
