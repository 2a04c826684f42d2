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

{{/* Takes the values, or an entry of `agents`. */}}
{{- define "unpend.hasForges" -}}
{{- if ((.settings | default dict).pullRequests | default dict).forges }}true{{ end }}
{{- end }}

{{- define "unpend.rendererName" -}}
{{ include "unpend.name" . }}-renderer
{{- end }}

{{/* Only the variables that the settings name, as in `tokenEnv`, so that an agent gets no other cluster's token. */}}
{{- define "unpend.pullRequestEnv" -}}
- { name: UNPEND_RENDERER_URL, value: "http://{{ include "unpend.rendererName" . }}:3000" }
{{- $secret := (.Values.pullRequests | default dict).existingSecret }}
{{- $variables := list }}
{{- range regexFindAll "\"[A-Za-z]+Env\":\"\\w+" (toJson .Values.settings.pullRequests) -1 }}
{{- $variables = append $variables (splitList "\"" . | last) }}
{{- end }}
{{- range ternary list (uniq $variables) (empty $secret) }}
- { name: {{ quote . }}, valueFrom: { secretKeyRef: { name: {{ quote $secret }}, key: {{ quote . }} } } }
{{- end }}
{{- end }}
