# The disk is in zone c and no node is. A zone label would get the pod bound and the disk never attached.
apiVersion: v1
kind: Node
metadata:
  name: worker-1
  labels:
    kubernetes.io/hostname: worker-1
    kubernetes.io/os: linux
    kubernetes.io/arch: amd64
    topology.kubernetes.io/zone: eu-west-1a
status:
  capacity: { cpu: '4', memory: 8Gi, pods: '110' }
  allocatable: { cpu: '4', memory: 8Gi, pods: '110' }
  conditions: [{ type: Ready, status: 'True' }]
---
apiVersion: v1
kind: Node
metadata:
  name: worker-2
  labels:
    kubernetes.io/hostname: worker-2
    kubernetes.io/os: linux
    kubernetes.io/arch: amd64
    topology.kubernetes.io/zone: eu-west-1b
status:
  capacity: { cpu: '4', memory: 8Gi, pods: '110' }
  allocatable: { cpu: '4', memory: 8Gi, pods: '110' }
  conditions: [{ type: Ready, status: 'True' }]
---
apiVersion: v1
kind: PersistentVolume
metadata: { name: db-pv }
spec:
  capacity: { storage: 5Gi }
  accessModes: [ReadWriteOnce]
  storageClassName: manual
  csi: { driver: disk.csi.example.com, volumeHandle: db-pv }
  nodeAffinity:
    required:
      nodeSelectorTerms:
        - { matchExpressions: [{ key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1c] }] }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: db-data, namespace: default }
spec:
  accessModes: [ReadWriteOnce]
  resources: { requests: { storage: 5Gi } }
  storageClassName: manual
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: db, namespace: default }
spec:
  replicas: 1
  selector: { matchLabels: { app: db } }
  template:
    metadata: { labels: { app: db } }
    spec:
      containers: [{ name: main, image: registry.example.com/app:1.0 }]
      volumes: [{ name: data, persistentVolumeClaim: { claimName: db-data } }]
