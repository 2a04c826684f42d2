# No node has the label that the nodeSelector asks for. The worker is the one to label.
apiVersion: v1
kind: Node
metadata:
  name: master01
  labels: { kubernetes.io/hostname: master01, kubernetes.io/os: linux, kubernetes.io/arch: amd64 }
spec: { taints: [{ key: node-role.kubernetes.io/master, effect: NoSchedule }] }
status:
  capacity: { cpu: '4', memory: 8Gi, pods: '110' }
  allocatable: { cpu: '4', memory: 8Gi, pods: '110' }
  conditions: [{ type: Ready, status: 'True' }]
---
apiVersion: v1
kind: Node
metadata:
  name: worker02
  labels: { kubernetes.io/hostname: worker02, kubernetes.io/os: linux, kubernetes.io/arch: amd64 }
status:
  capacity: { cpu: '4', memory: 8Gi, pods: '110' }
  allocatable: { cpu: '4', memory: 8Gi, pods: '110' }
  conditions: [{ type: Ready, status: 'True' }]
---
apiVersion: v1
kind: Namespace
metadata: { name: ingress-nginx }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: nginx-ingress-controller, namespace: ingress-nginx }
spec:
  replicas: 1
  selector: { matchLabels: { app: nginx-ingress-controller } }
  template:
    metadata: { labels: { app: nginx-ingress-controller } }
    spec:
      containers:
        - name: main
          image: registry.example.com/app:1.0
          ports: [{ containerPort: 80, hostPort: 80 }, { containerPort: 443, hostPort: 443 }]
      nodeSelector: { app: ingress }
