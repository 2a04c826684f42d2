# The scheduler reports the cordon only. A taint and a missing label wait behind it.
apiVersion: v1
kind: Node
metadata:
  name: worker-1
  labels: { kubernetes.io/hostname: worker-1, kubernetes.io/os: linux, kubernetes.io/arch: amd64 }
spec:
  taints: [{ key: maintenance, value: 'true', effect: NoSchedule }]
  unschedulable: true
status:
  capacity: { cpu: '4', memory: 8Gi, pods: '110' }
  allocatable: { cpu: '4', memory: 8Gi, pods: '110' }
  conditions: [{ type: Ready, status: 'True' }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: reports, namespace: default }
spec:
  replicas: 1
  selector: { matchLabels: { app: reports } }
  template:
    metadata: { labels: { app: reports } }
    spec: { containers: [{ name: main, image: registry.example.com/app:1.0 }], nodeSelector: { disktype: ssd } }
