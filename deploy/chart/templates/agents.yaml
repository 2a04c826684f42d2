{{- range .Values.agents }}
{{- if ne (include "unpend.role" $) "receiver" }}{{ fail "agents run beside a receiver, so role must be receiver" }}{{ end }}
{{- if eq .name $.Values.clusterName }}{{ fail (printf "The agent %s has the receiver's clusterName" .name) }}{{ end }}
{{- $mayWrite := not (empty (or .approvers (dig "settings" "fixes" "namespaceApprovers" "" .))) }}
{{- if and .keysSecret (not ($.Values.keys | default dict).existingSecret) }}
{{- fail (printf "The agent %s checks signatures, so the receiver needs keys.existingSecret: see `unpend keys`" .name) }}
{{- end }}
{{- /* The receiver's values, but for what each cluster decides for itself. */}}
{{- $values := deepCopy $.Values }}
{{- $_ := set $values "role" "agent" }}
{{- $_ := set $values "clusterName" .name }}
{{- $_ := set $values "replaces" .replaces }}
{{- $_ := set $values "keys" (dict "existingSecret" .keysSecret) }}
{{- $_ := set $values "fixes" (dict "enabled" $mayWrite "approvers" (.approvers | default list)) }}
{{- $_ := set $values "settings" (.settings | default dict) }}
{{- $_ := set $values "alerts" (mergeOverwrite (deepCopy $.Values.alerts) (.alerts | default dict)) }}
{{- $_ := set $values "resources" (.resources | default $.Values.resources) }}
{{- $context := dict "Values" $values "Release" $.Release "Chart" $.Chart "Capabilities" $.Capabilities }}
{{- $labels := printf "%s\nunpend.dev/cluster: %s" (include "unpend.labels" (list $ "agent")) (quote .name) }}
---
{{ include "unpend.instance" (list $context (printf "%s-agent-%s" (include "unpend.name" $) .name) $labels .kubeconfigSecret) }}
{{- end }}
{{- if .Values.agents }}
---
# For their metrics. It has the bot's labels, by which the ServiceMonitor finds it.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "unpend.name" . }}-agents
  namespace: {{ .Release.Namespace }}
  labels: {{- include "unpend.labels" (list . "bot") | nindent 4 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "unpend.labels" (list . "agent") | nindent 4 }}
  ports:
    - { name: http, port: 3000, targetPort: http }
{{- end }}
