# No events at all: the pod names a scheduler that is not running.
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
metadata: { name: job, namespace: default, labels: { app: job } }
spec:
  containers: [{ name: main, image: registry.example.com/app:1.0 }]
  schedulerName: my-scheduler
