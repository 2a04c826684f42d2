{{- if include "unpend.bundlesRedis" . }}
{{- $name := printf "%s-redis" (include "unpend.name" .) }}
{{- $labels := include "unpend.labels" (list . "redis") }}
{{- $isEphemeral := or .Values.lab .Values.redis.ephemeral }}
{{- if not (or $isEphemeral .Values.redis.storageClassName) }}
{{- include "unpend.requireStorage" . }}
{{- end }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
spec:
  serviceName: {{ $name }}
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- include "unpend.withExtra" (list (fromYaml $labels) .Values.podLabels) | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- include "unpend.withExtra" (list dict .) | nindent 8 }}
      {{- end }}
    spec:
      automountServiceAccountToken: false
      {{- include "unpend.podSpec" . | nindent 6 }}
      containers:
        - name: redis
          image: {{ quote .Values.redis.image }}
          args: [--dir, /data, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction, --requirepass, "$(REDIS_PASSWORD)"]
          env: {{- include "unpend.redisPassword" . | nindent 12 }}
          {{- include "unpend.containerSecurity" . | nindent 10 }}
          resources: {{ toJson .Values.redis.resources }}
          ports:
            - { name: redis, containerPort: 6379 }
          readinessProbe:
            tcpSocket: { port: redis }
            periodSeconds: 2
          volumeMounts:
            - { name: data, mountPath: /data }
      {{- if $isEphemeral }}
      volumes:
        - { name: data, emptyDir: {} }
      {{- end }}
  {{- if not $isEphemeral }}
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.redis.storageClassName }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: { storage: {{ quote .Values.redis.storage }} }
  {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
spec:
  selector: {{- $labels | nindent 4 }}
  ports:
    - { name: redis, port: 6379, targetPort: redis }
{{- end }}
