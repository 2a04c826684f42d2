{{- if and .Values.fixes.enabled .Values.fixes.admissionPolicy }}
{{- $wide := include "unpend.clusterWideName" . }}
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
  matchConditions: {{- include "unpend.isBot" . | nindent 4 }}
  variables:
    {{- include "unpend.comparisons" (dict "Metadata" "metadata" "Spec" "spec" "Labels" "metadata.?labels") | indent 4 }}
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
        variables.changedLabels.all(key, !key.matches(r'{{ include "unpend.protectedKeys" (list . "labels") }}'))
      message: Unpend may not change a protected label
      reason: Forbidden
    - expression: >-
        variables.changedTaints.all(taint, !taint.key.matches(r'{{ include "unpend.protectedKeys" (list . "taints") }}'))
      message: Unpend may not change a protected taint
      reason: Forbidden
---
{{ include "unpend.policyBinding" (list . $wide) }}
{{- end }}
