# Another pod holds host port 80.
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
metadata: { name: traefik, namespace: default, labels: { app: traefik } }
spec:
  containers: [{ name: main, image: registry.example.com/app:1.0, ports: [{ containerPort: 80, hostPort: 80 }] }]
  nodeName: worker-1
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: proxy, namespace: default }
spec:
  replicas: 1
  selector: { matchLabels: { app: proxy } }
  template:
    metadata: { labels: { app: proxy } }
    spec:
      containers: [{ name: main, image: registry.example.com/app:1.0, ports: [{ containerPort: 80, hostPort: 80 }] }]
