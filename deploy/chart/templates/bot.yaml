{{- if ne (include "unpend.role" .) "remote" }}
{{- $name := include "unpend.name" . }}
{{- $labels := include "unpend.labels" (list . "bot") }}
{{ include "unpend.instance" (list . $name $labels "") }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
spec:
  # A degraded bot must still be reached, to say what is wrong to Slack in HTTP mode and to Prometheus.
  publishNotReadyAddresses: true
  selector: {{- $labels | nindent 4 }}
  ports:
    - { name: http, port: 3000, targetPort: http }
{{- if gt (int .Values.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
spec:
  maxUnavailable: 1
  # An outage makes every replica unready, and that must not block a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- $labels | nindent 6 }}
{{- end }}
{{- end }}
