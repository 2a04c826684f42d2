# Scheduled, stuck in ContainerCreating: the NFS server does not answer.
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
metadata:
  name: media
  namespace: default
  labels: { app: media }
  annotations: { sandbox.unpend.dev/kubelet: mount }
spec:
  containers: [{ name: main, image: registry.example.com/app:1.0 }]
  volumes: [{ name: share, nfs: { server: nfs.example.com, path: /exports } }]
  nodeName: worker-1
