{{- if eq (include "unpend.role" .) "remote" }}
# For the kubeconfig of the agent that watches this cluster from beside its receiver.
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: {{ include "unpend.name" . }}-token
  namespace: {{ .Release.Namespace }}
  labels: {{- include "unpend.labels" (list . "bot") | nindent 4 }}
  annotations:
    kubernetes.io/service-account.name: {{ include "unpend.name" . }}
{{- end }}
