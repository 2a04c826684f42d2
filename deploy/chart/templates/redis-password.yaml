{{- if and (include "unpend.bundlesRedis" .) (not .Values.redis.passwordSecret) }}
{{- $name := include "unpend.redisSecret" . }}
{{- $labels := include "unpend.labels" (list . "redis") }}
# Whoever can write to Redis can forge an approval, so it has a password.
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
{{- with include "unpend.earlierRedisPassword" . }}
data:
  REDIS_PASSWORD: {{ quote . }}
{{- else }}
---
# The bot's pod fills that Secret when it first starts, so that no render holds anything random.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
rules:
  - { apiGroups: [""], resources: [secrets], resourceNames: [{{ $name }}], verbs: [patch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }} }
subjects:
  - { kind: ServiceAccount, name: {{ include "unpend.name" . }}, namespace: {{ quote .Release.Namespace }} }
{{- end }}
{{- end }}
