{{- define "unpend.name" -}}
{{- if contains "unpend" .Release.Name }}{{ .Release.Name }}{{ else }}{{ .Release.Name }}-unpend{{ end -}}
{{- end }}

{{/* Cluster-wide objects carry the namespace, so that two releases do not collide. */}}
{{- define "unpend.clusterWideName" -}}
{{ include "unpend.name" . }}-{{ .Release.Namespace }}
{{- end }}

{{/* Takes a list of the root context and a component. */}}
{{- define "unpend.labels" -}}
app.kubernetes.io/name: unpend
app.kubernetes.io/instance: {{ (first .).Release.Name }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "unpend.image" -}}
"{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}{{ with .Values.image.digest }}@{{ . }}{{ end }}"
{{- end }}

{{- define "unpend.bundlesRedis" -}}
{{- $role := include "unpend.role" . }}
{{- if not (or .Values.redis.url .Values.redis.existingSecret (eq $role "remote")) }}
{{- if eq $role "agent" }}{{ fail "An agent shares its receiver's Redis: set redis.url or redis.existingSecret" }}{{ end -}}
true
{{- end -}}
{{- end }}

{{/* Takes a list of the chart's own labels or annotations, which win, and the user's, which --set may have typed. */}}
{{- define "unpend.withExtra" -}}
{{- $all := dict }}
{{- range $key, $value := merge (first .) (last . | default dict) }}
{{- $_ := set $all $key (toString $value) }}
{{- end }}
{{- toYaml $all }}
{{- end }}

{{/* What all the pods have in common. */}}
{{- define "unpend.podSpec" -}}
{{- $tolerations := .Values.tolerations }}
{{- if .Values.lab }}
{{- range list "master" "control-plane" }}
{{- $tolerations = append $tolerations (dict "key" (printf "node-role.kubernetes.io/%s" .) "operator" "Exists" "effect" "NoSchedule") }}
{{- end }}
{{- end -}}
tolerations: {{ toJson $tolerations }}
nodeSelector: {{ toJson .Values.nodeSelector }}
{{- with .Values.affinity }}
affinity: {{ toJson . }}
{{- end }}
imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
priorityClassName: {{ quote .Values.priorityClassName }}
enableServiceLinks: false
{{- /* The defaults are here, not in values.yaml, so that `helm upgrade --reuse-values` keeps them. */}}
{{- if .Values.podSecurityContext }}
securityContext: {{ toJson .Values.podSecurityContext }}
{{- else }}
securityContext:
  runAsNonRoot: true
  {{- /* OpenShift refuses ids outside the namespace's range, and fills them in. */}}
  {{- if not (.Capabilities.APIVersions.Has "security.openshift.io/v1") }}
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
  {{- end }}
  seccompProfile: { type: RuntimeDefault }
{{- end }}
{{- end }}

{{- define "unpend.containerSecurity" -}}
{{- if .Values.securityContext -}}
securityContext: {{ toJson .Values.securityContext }}
{{- else -}}
securityContext:
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: { drop: [ALL] }
{{- end }}
{{- end }}

{{/* A list of patterns with `*`, as one regular expression. */}}
{{- define "unpend.anyOf" -}}
^({{ regexQuoteMeta (join "," .) | replace "\\*" ".*" | replace "," "|" }})$
{{- end }}
