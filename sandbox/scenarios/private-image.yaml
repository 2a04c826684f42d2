# Scheduled, but the registry refuses the pull and the pod has no imagePullSecrets.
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
  name: web
  namespace: default
  labels: { app: web }
  annotations: { sandbox.unpend.dev/kubelet: image-pull }
spec:
  containers: [{ name: main, image: registry.example.com/shop/web:2.1 }]
  nodeName: worker-1
