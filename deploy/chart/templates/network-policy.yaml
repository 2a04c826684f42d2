{{- $bot := include "unpend.labels" (list . "bot") }}
{{- $agent := include "unpend.labels" (list . "agent") }}
{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "unpend.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- $bot | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- $bot | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: http }]
      from: {{ toJson .Values.networkPolicy.from }}
{{- if .Values.agents }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "unpend.name" . }}-agents
  namespace: {{ .Release.Namespace }}
  labels: {{- $agent | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- $agent | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: http }]
      from: {{ toJson .Values.networkPolicy.from }}
{{- end }}
{{- end }}
{{- /* The default is here as well, so that `helm upgrade --reuse-values` has it. */}}
{{- $policy := .Values.redis.networkPolicy | default dict }}
{{- if and (include "unpend.bundlesRedis" .) (dig "enabled" true $policy) }}
{{- $redis := include "unpend.labels" (list . "redis") }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "unpend.name" . }}-redis
  namespace: {{ .Release.Namespace }}
  labels: {{- $redis | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- $redis | nindent 6 }}
  {{- /* A service mesh's sidecar needs egress, so that is closed only on request. */}}
  policyTypes: [Ingress{{ if .Values.networkPolicy.enabled }}, Egress{{ end }}]
  ingress:
    - ports: [{ port: redis }]
      from:
        - podSelector:
            matchLabels: {{- $bot | nindent 14 }}
        {{- if .Values.agents }}
        - podSelector:
            matchLabels: {{- $agent | nindent 14 }}
        {{- end }}
        {{- range $policy.from }}
        - {{ toJson . }}
        {{- end }}
{{- end }}
