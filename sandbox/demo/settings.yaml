fixes:
  workloads: true
