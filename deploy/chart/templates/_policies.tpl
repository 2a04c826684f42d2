{{/* CEL for the keys in which two objects differ. Takes a list of the two expressions. */}}
{{- define "unpend.changedKeys" -}}
({{ first . }}.filter(key, !(key in {{ last . }})) + {{ last . }}.filter(key, !(key in {{ first . }}) || {{ first . }}[key] != {{ last . }}[key]))
{{- end }}

{{/* The variables oldX, newX and changedX. Takes a map from each X to its path in the object. */}}
{{- define "unpend.comparisons" -}}
{{- range $variable, $path := . }}
- name: old{{ $variable }}
  expression: dyn(oldObject).?{{ $path }}.orValue({})
- name: new{{ $variable }}
  expression: dyn(object).?{{ $path }}.orValue({})
- name: changed{{ $variable }}
  expression: {{ include "unpend.changedKeys" (list (print "variables.old" $variable) (print "variables.new" $variable)) | quote }}
{{- end }}
{{- end }}

{{/* The owned and protected keys as one regular expression. Takes a list of the root context and "labels" or "taints". */}}
{{- define "unpend.protectedKeys" -}}
{{- $keys := dig "fixes" "protectedKeys" list (first .).Values.settings | toStrings }}
{{- range index ((first .).Files.Get "owned-keys.json" | fromJson) (last .) }}{{ $keys = concat $keys . }}{{ end }}
{{- include "unpend.anyOf" $keys }}
{{- end }}

{{- define "unpend.isBot" -}}
- name: is-unpend
  expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:{{ include "unpend.name" . }}'
{{- end }}

{{/* Takes a list of the root context and the policy's name. */}}
{{- define "unpend.policyBinding" -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ last . }}
  labels: {{- include "unpend.labels" (list (first .) "bot") | nindent 4 }}
spec:
  policyName: {{ last . }}
  validationActions: [Deny]
{{- end }}
