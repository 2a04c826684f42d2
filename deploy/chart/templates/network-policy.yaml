{{- if .Values.networkPolicy.enabled }}
{{- $bot := include "unpend.labels" (list . "bot") }}
{{- $agent := include "unpend.labels" (list . "agent") }}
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
{{- if include "unpend.bundlesRedis" . }}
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
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{ port: redis }]
      from:
        - podSelector:
            matchLabels: {{- $bot | nindent 14 }}
        {{- if .Values.agents }}
        - podSelector:
            matchLabels: {{- $agent | nindent 14 }}
        {{- end }}
{{- end }}
{{- end }}
