{{/* The settings file. Workload fixes can be turned on beside the other `fixes` values, or in `settings` itself. */}}
{{- define "unpend.settings" -}}
{{- $settings := deepCopy .Values.settings }}
{{- $fixes := $settings.fixes | default dict }}
{{- if .Values.fixes.workloads }}{{ $_ := set $fixes "workloads" true }}{{ end }}
{{- with .Values.fixes.workloadNamespaces }}{{ $_ := set $fixes "workloadNamespaces" . }}{{ end }}
{{- if $fixes }}{{ $_ := set $settings "fixes" $fixes }}{{ end }}
{{- toYaml $settings }}
{{- end }}

{{- define "unpend.changesWorkloads" -}}
{{- if dig "fixes" "workloads" false (include "unpend.settings" . | fromYaml) }}
{{- if not (and .Values.fixes.enabled .Values.fixes.admissionPolicy) }}
{{- fail "fixes.workloads needs fixes.enabled and fixes.admissionPolicy: without the policy, the bot's token could run anything" }}
{{- end -}}
true
{{- end }}
{{- end }}
