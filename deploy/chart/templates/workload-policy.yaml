{{- if include "unpend.changesWorkloads" . }}
{{- $policy := printf "%s-workloads" (include "unpend.clusterWideName" .) }}
# The right to patch a workload is the right to run anything. This leaves the bot's token only the fields that it fixes.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $policy }}
  labels: {{- include "unpend.labels" (list . "bot") | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - { apiGroups: [apps], apiVersions: [v1], operations: [UPDATE], resources: [deployments, statefulsets, daemonsets] }
  matchConditions: {{- include "unpend.isBot" . | nindent 4 }}
  variables:
    {{- include "unpend.comparisons" (dict "Metadata" "metadata" "Annotations" "metadata.?annotations" "Spec" "spec") | indent 4 }}
    {{- include "unpend.comparisons" (dict "Strategy" "spec.?strategy" "Template" "spec.template" "Pod" "spec.template.spec") | indent 4 }}
  validations:
    # The API server itself counts a DaemonSet's templates in that annotation.
    - expression: >-
        variables.changedMetadata.all(field, field in ['annotations', 'managedFields', 'resourceVersion', 'generation']) &&
        variables.changedAnnotations.all(key, key == 'deprecated.daemonset.template.generation') &&
        variables.changedSpec.all(field, field in ['template', 'strategy']) &&
        variables.changedStrategy.all(field, field == 'rollingUpdate') &&
        variables.changedTemplate.all(field, field == 'spec') &&
        variables.changedPod.all(field, field in ['tolerations', 'nodeSelector', 'containers', 'initContainers'])
      message: Unpend may change only the tolerations, nodeSelector, requests, limits and rolling update of a workload
      reason: Forbidden
    {{- range $containers := list "containers" "initContainers" }}
    {{- $old := printf "variables.oldPod.?%s.orValue([])" $containers }}
    {{- $new := printf "variables.newPod.?%s.orValue([])" $containers }}
    - expression: >-
        {{ $old }}.map(one, one.name) == {{ $new }}.map(one, one.name) &&
        {{ $old }}.all(old, {{ $new }}.all(new, old.name != new.name || (
        {{ include "unpend.changedKeys" (list "dyn(old)" "dyn(new)") }}.all(field, field == 'resources') &&
        old.?resources.?claims.orValue([]) == new.?resources.?claims.orValue([])
        {{- range $amounts := list "requests" "limits" }} &&
        {{ include "unpend.changedKeys" (list (printf "old.?resources.?%s.orValue({})" $amounts) (printf "new.?resources.?%s.orValue({})" $amounts)) }}.all(resource, resource in ['cpu', 'memory'])
        {{- end }})))
      message: Unpend may change only the CPU and memory of a container
      reason: Forbidden
    {{- end }}
    - expression: >-
        variables.newPod.?tolerations.orValue([]).all(toleration, toleration in variables.oldPod.?tolerations.orValue([]) || (
        toleration.?operator.orValue('Equal') == 'Equal' && has(toleration.effect) &&
        !toleration.key.matches(r'{{ include "unpend.protectedKeys" (list . "taints") }}')))
      message: Unpend may add a toleration only for one taint, and not for a protected one
      reason: Forbidden
---
{{ include "unpend.policyBinding" (list . $policy) }}
{{- end }}
