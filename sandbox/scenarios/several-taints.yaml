# A pod must tolerate every taint. It tolerates one key with one effect; the same key with another effect still blocks,
# and PreferNoSchedule never does.
apiVersion: v1
kind: Node
metadata: { name: k8s1, labels: { kubernetes.io/hostname: k8s1, kubernetes.io/os: linux, kubernetes.io/arch: amd64 } }
spec:
  taints:
    - { key: k8s, value: master, effect: NoSchedule }
    - { key: k8s, value: master, effect: NoExecute }
    - { key: team, value: a, effect: PreferNoSchedule }
status:
  capacity: { cpu: '4', memory: 8Gi, pods: '110' }
  allocatable: { cpu: '4', memory: 8Gi, pods: '110' }
  conditions: [{ type: Ready, status: 'True' }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: dm01, namespace: default }
spec:
  replicas: 10
  selector: { matchLabels: { app: dm01 } }
  template:
    metadata: { labels: { app: dm01 } }
    spec:
      containers: [{ name: main, image: registry.example.com/app:1.0 }]
      tolerations: [{ key: k8s, value: master, effect: NoSchedule, operator: Equal }]
