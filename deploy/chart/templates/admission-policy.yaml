{{- if and .Values.fixes.enabled .Values.fixes.admissionPolicy }}
{{- $wide := include "unpend.clusterWideName" . }}
{{- $owned := dict }}
{{- range $field, $byOwner := .Files.Get "owned-keys.json" | fromJson }}
{{- $keys := list }}
{{- range $byOwner }}{{ $keys = concat $keys . }}{{ end }}
{{- $_ := set $owned $field $keys }}
{{- end }}
{{- $protected := dig "fixes" "protectedKeys" list .Values.settings | toStrings }}
# RBAC cannot narrow a patch to some fields. This does, whoever holds the bot's token.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $wide }}
  labels: {{- include "unpend.labels" (list . "bot") | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - { apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [nodes] }
  matchConditions:
    - name: is-unpend
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:{{ include "unpend.name" . }}'
  variables:
    {{- range $variable, $path := dict "Metadata" "metadata" "Spec" "spec" "Labels" "metadata.?labels" }}
    - name: old{{ $variable }}
      expression: dyn(oldObject).?{{ $path }}.orValue({})
    - name: new{{ $variable }}
      expression: dyn(object).?{{ $path }}.orValue({})
    - name: changed{{ $variable }}
      expression: >-
        variables.old{{ $variable }}.filter(key, !(key in variables.new{{ $variable }})) +
        variables.new{{ $variable }}.filter(key, !(key in variables.old{{ $variable }}) ||
        variables.old{{ $variable }}[key] != variables.new{{ $variable }}[key])
    {{- end }}
    - name: oldTaints
      expression: variables.oldSpec.?taints.orValue([])
    - name: newTaints
      expression: variables.newSpec.?taints.orValue([])
    - name: changedTaints
      expression: >-
        variables.oldTaints.filter(taint, !(taint in variables.newTaints)) +
        variables.newTaints.filter(taint, !(taint in variables.oldTaints))
  validations:
    - expression: >-
        variables.changedMetadata.all(field, field in ['labels', 'managedFields', 'resourceVersion', 'generation']) &&
        variables.changedSpec.all(field, field in ['taints', 'unschedulable'])
      message: Unpend may change only the labels, taints and unschedulable flag of a node
      reason: Forbidden
    - expression: >-
        variables.changedLabels.all(key, !key.matches(r'{{ include "unpend.anyOf" (concat $owned.labels $protected) }}'))
      message: Unpend may not change a protected label
      reason: Forbidden
    - expression: >-
        variables.changedTaints.all(taint, !taint.key.matches(r'{{ include "unpend.anyOf" (concat $owned.taints $protected) }}'))
      message: Unpend may not change a protected taint
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $wide }}
  labels: {{- include "unpend.labels" (list . "bot") | nindent 4 }}
spec:
  policyName: {{ $wide }}
  validationActions: [Deny]
{{- end }}
