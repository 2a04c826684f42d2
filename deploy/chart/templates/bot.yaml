{{- $name := include "unpend.name" . }}
{{- $labels := include "unpend.labels" (list . "bot") }}
{{- $approvers := .Values.fixes.approvers }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
data:
  settings.yaml: {{ include "unpend.settings" . | quote }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- include "unpend.withExtra" (list (fromYaml $labels) .Values.podLabels) | nindent 8 }}
      {{- /* The settings file is read once, so a change must replace the pods. */}}
      {{- $checksum := dict "checksum/settings" (include "unpend.settings" . | sha256sum) }}
      annotations: {{- include "unpend.withExtra" (list $checksum .Values.podAnnotations) | nindent 8 }}
    spec:
      serviceAccountName: {{ $name }}
      {{- include "unpend.podSpec" . | nindent 6 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- $labels | nindent 14 }}
      containers:
        - name: bot
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}{{ with .Values.image.digest }}@{{ . }}{{ end }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          {{- include "unpend.containerSecurity" . | nindent 10 }}
          resources: {{ toJson .Values.resources }}
          ports:
            - { name: http, containerPort: 3000 }
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            initialDelaySeconds: 30
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 5
          envFrom:
            - secretRef:
                name: {{ required "Set slack.existingSecret to a Secret that holds the SLACK_* variables" .Values.slack.existingSecret | quote }}
          env:
            - { name: UNPEND_CONFIG, value: /etc/unpend/settings.yaml }
            - { name: UNPEND_CLUSTER_NAME, value: {{ quote .Values.clusterName }} }
            - { name: UNPEND_COMMAND, value: {{ quote .Values.slack.command }} }
            - { name: UNPEND_LANGUAGE, value: {{ quote .Values.language }} }
            - { name: UNPEND_ALERT_CHANNEL, value: {{ quote .Values.alerts.channel }} }
            - { name: UNPEND_ALERT_AFTER, value: {{ quote .Values.alerts.after }} }
            {{- with .Values.replaces }}
            - { name: UNPEND_REPLACES, value: {{ quote . }} }
            {{- end }}
            {{- if .Values.fixes.enabled }}
            {{- if not (or $approvers (dig "fixes" "namespaceApprovers" "" .Values.settings)) }}
            {{- fail "fixes.enabled needs fixes.approvers: nobody could approve a fix" }}
            {{- end }}
            - { name: UNPEND_APPROVERS, value: {{ join "," $approvers | quote }} }
            {{- end }}
            {{- if include "unpend.bundlesRedis" . }}
            {{- include "unpend.redisPassword" . | nindent 12 }}
            - { name: REDIS_URL, value: "redis://{{ $name }}-redis:6379" }
            {{- else if .Values.redis.existingSecret }}
            - name: REDIS_URL
              valueFrom:
                secretKeyRef: { name: {{ quote .Values.redis.existingSecret }}, key: REDIS_URL }
            {{- else }}
            - { name: REDIS_URL, value: {{ quote .Values.redis.url }} }
            {{- end }}
            {{- range .Values.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          volumeMounts:
            - { name: settings, mountPath: /etc/unpend, readOnly: true }
      volumes:
        - name: settings
          configMap: { name: {{ $name }} }
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
spec:
  # A degraded bot must still be reached, to say what is wrong to Slack in HTTP mode and to Prometheus.
  publishNotReadyAddresses: true
  selector: {{- $labels | nindent 4 }}
  ports:
    - { name: http, port: 3000, targetPort: http }
{{- if gt (int .Values.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
spec:
  maxUnavailable: 1
  # An outage makes every replica unready, and that must not block a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- $labels | nindent 6 }}
{{- end }}
