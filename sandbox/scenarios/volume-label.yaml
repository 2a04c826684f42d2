# Pod to PVC to PV: the PV wants a custom label that no node has. The master's taint is beside the point. Only a person
# knows which node holds the data.
apiVersion: v1
kind: Node
metadata:
  name: master
  labels: { kubernetes.io/hostname: master, kubernetes.io/os: linux, kubernetes.io/arch: amd64 }
spec: { taints: [{ key: node-role.kubernetes.io/master, effect: NoSchedule }] }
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
kind: Node
metadata:
  name: worker-2
  labels: { kubernetes.io/hostname: worker-2, kubernetes.io/os: linux, kubernetes.io/arch: amd64 }
status:
  capacity: { cpu: '4', memory: 8Gi, pods: '110' }
  allocatable: { cpu: '4', memory: 8Gi, pods: '110' }
  conditions: [{ type: Ready, status: 'True' }]
---
apiVersion: v1
kind: PersistentVolume
metadata: { name: mysql-pv }
spec:
  capacity: { storage: 5Gi }
  accessModes: [ReadWriteOnce]
  storageClassName: manual
  local: { path: /mnt/data }
  nodeAffinity:
    required: { nodeSelectorTerms: [{ matchExpressions: [{ key: storage, operator: In, values: [local-ssd] }] }] }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: mysql-data, namespace: default }
spec:
  accessModes: [ReadWriteOnce]
  resources: { requests: { storage: 5Gi } }
  storageClassName: manual
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: mysql, namespace: default }
spec:
  replicas: 1
  selector: { matchLabels: { app: mysql } }
  template:
    metadata: { labels: { app: mysql } }
    spec:
      containers: [{ name: main, image: registry.example.com/app:1.0 }]
      volumes: [{ name: data, persistentVolumeClaim: { claimName: mysql-data } }]
