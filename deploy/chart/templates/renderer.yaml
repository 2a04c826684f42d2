{{- $isNeeded := include "unpend.hasForges" .Values }}
{{- range .Values.agents }}{{ $isNeeded = or $isNeeded (include "unpend.hasForges" .) }}{{ end }}
{{- if and $isNeeded (ne (include "unpend.role" .) "remote") }}
{{- $name := include "unpend.rendererName" . }}
{{- $labels := include "unpend.labels" (list . "renderer") }}
{{- /* The defaults are here too, so that `helm upgrade --reuse-values` has them. */}}
{{- $resources := dict "requests" (dict "cpu" "50m" "memory" "128Mi") "limits" (dict "cpu" "2" "memory" "2Gi") }}
# Runs Helm and kustomize on what repositories hold. It gets no token and no Secret, and may open no connection.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
spec:
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- include "unpend.withExtra" (list (fromYaml $labels) .Values.podLabels) | nindent 8 }}
      {{- /* Not podAnnotations, which may ask a webhook for credentials. */}}
      annotations:
        cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: work
    spec:
      automountServiceAccountToken: false
      {{- include "unpend.podSpec" . | nindent 6 }}
      containers:
        - name: renderer
          image: {{ include "unpend.image" . }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [render]
          {{- include "unpend.containerSecurity" . | nindent 10 }}
          resources: {{ (.Values.pullRequests | default dict).rendererResources | default $resources | toJson }}
          ports:
            - { name: http, containerPort: 3000 }
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            initialDelaySeconds: 30
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          env:
            - { name: HOST, value: "::" }
          volumeMounts:
            - { name: work, mountPath: /tmp }
      volumes:
        - name: work
          emptyDir: { sizeLimit: 256Mi }
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
spec:
  selector: {{- $labels | nindent 4 }}
  ports:
    - { name: http, port: 3000, targetPort: http }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- $labels | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{ port: http }]
      from:
        {{- range ternary (list "bot") (list "bot" "agent") (empty .Values.agents) }}
        - podSelector:
            matchLabels: {{- include "unpend.labels" (list $ .) | nindent 14 }}
        {{- end }}
{{- end }}
