apiVersion: v1
kind: Node
metadata:
  name: master-node
  labels:
    kubernetes.io/hostname: master-node
    node-role.kubernetes.io/master: ''
    kubernetes.io/os: linux
    kubernetes.io/arch: amd64
spec:
  taints:
    - { key: node-role.kubernetes.io/master, effect: NoSchedule }
status:
  capacity: { cpu: '4', memory: 8Gi, pods: '110' }
  allocatable: { cpu: '4', memory: 8Gi, pods: '110' }
  conditions: [{ type: Ready, status: 'True' }]
---
apiVersion: v1
kind: Node
metadata:
  name: worker-1
  labels:
    kubernetes.io/hostname: worker-1
    kubernetes.io/os: linux
    kubernetes.io/arch: amd64
    pool: batch
status:
  capacity: { cpu: '8', memory: 16Gi, pods: '110' }
  allocatable: { cpu: '8', memory: 16Gi, pods: '110' }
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
    pool: api
status:
  capacity: { cpu: '8', memory: 16Gi, pods: '110' }
  allocatable: { cpu: '8', memory: 16Gi, pods: '110' }
  conditions: [{ type: Ready, status: 'True' }]
