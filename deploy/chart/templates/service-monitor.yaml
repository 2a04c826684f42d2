{{- if .Values.serviceMonitor.enabled }}
{{- $labels := include "unpend.labels" (list . "bot") }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "unpend.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{ merge (fromYaml $labels) .Values.serviceMonitor.labels | toJson }}
spec:
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  endpoints:
    - { port: http, path: /metrics }
{{- end }}
