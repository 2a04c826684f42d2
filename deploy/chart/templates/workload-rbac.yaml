{{- if include "unpend.changesWorkloads" . }}
{{- $role := printf "%s-workloads" (include "unpend.clusterWideName" .) }}
{{- $labels := include "unpend.labels" (list . "bot") }}
{{- $namespaces := dig "fixes" "workloadNamespaces" list (include "unpend.settings" . | fromYaml) | toStrings }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $role }}
  labels: {{- $labels | nindent 4 }}
rules:
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets]
    verbs: [get, patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
{{- range $namespace := $namespaces | default (list "") }}
{{- if contains "*" $namespace }}{{ fail "workloadNamespaces must name each namespace, since RBAC has no patterns" }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if $namespace }}RoleBinding{{ else }}ClusterRoleBinding{{ end }}
metadata:
  name: {{ $role }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- $labels | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $role }} }
subjects:
  - { kind: ServiceAccount, name: {{ include "unpend.name" $ }}, namespace: {{ $.Release.Namespace }} }
{{- end }}
{{- end }}
