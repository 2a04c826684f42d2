{{/* Not in values.yaml alone, so that `helm upgrade --reuse-values` has it. */}}
{{- define "unpend.role" -}}
{{ .Values.role | default "receiver" }}
{{- end }}

{{/* The bot for one cluster. Takes a list of a context, a name, labels, and the Secret with its kubeconfig, if any. */}}
{{- define "unpend.instance" -}}
{{- $name := index . 1 }}
{{- $labels := index . 2 }}
{{- $kubeconfig := index . 3 }}
{{- with first . }}
{{- $approvers := .Values.fixes.approvers }}
{{- $isAgent := eq (include "unpend.role" .) "agent" }}
{{- $keys := (.Values.keys | default dict).existingSecret }}
{{- $slack := required "Set slack.existingSecret to a Secret that holds the SLACK_* variables" .Values.slack.existingSecret }}
{{- if and $isAgent .Values.fixes.enabled (not $keys) }}
{{- fail (printf "The agent %s may change its cluster, so it needs keys: see keys.existingSecret, agents[].keysSecret and `unpend keys --agent`" .Values.clusterName) }}
{{- end }}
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
      {{- /* By default cluster-autoscaler removes no node on which a pod has an emptyDir. */}}
      {{- $evictable := dict "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes" "state" }}
      annotations: {{- include "unpend.withExtra" (list dict (merge dict (.Values.podAnnotations | default dict) $evictable)) | nindent 8 }}
    spec:
      {{- if $kubeconfig }}
      automountServiceAccountToken: false
      {{- else }}
      serviceAccountName: {{ $name }}
      {{- end }}
      {{- include "unpend.podSpec" . | nindent 6 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- $labels | nindent 14 }}
      {{- if and (not $isAgent) (include "unpend.makesRedisPassword" .) }}
      initContainers: {{- include "unpend.redisPasswordMaker" . | nindent 8 }}
      {{- end }}
      containers:
        - name: bot
          image: {{ include "unpend.image" . }}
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
          {{- if not $isAgent }}
          envFrom:
            - secretRef: { name: {{ quote $slack }} }
            {{- with $keys }}
            - secretRef: { name: {{ quote . }} }
            {{- end }}
          {{- end }}
          env:
            {{- if $isAgent }}
            - { name: UNPEND_ROLE, value: agent }
            {{- /* One by one, so that an agent gets no inbound credential and no signing key, whatever the Secrets hold. */}}
            - { name: SLACK_BOT_TOKEN, valueFrom: { secretKeyRef: { name: {{ quote $slack }}, key: SLACK_BOT_TOKEN } } }
            - { name: SLACK_API_URL, valueFrom: { secretKeyRef: { name: {{ quote $slack }}, key: SLACK_API_URL, optional: true } } }
            {{- range ternary (list "UNPEND_RECEIVER_KEYS" "UNPEND_SEAL_KEY") list (not (empty $keys)) }}
            - { name: {{ . }}, valueFrom: { secretKeyRef: { name: {{ quote $keys }}, key: {{ . }} } } }
            {{- end }}
            {{- end }}
            {{- if $kubeconfig }}
            - { name: KUBECONFIG, value: /etc/kubeconfig/kubeconfig }
            {{- end }}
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
            {{- if not (or .Values.redis.url .Values.redis.existingSecret) }}
            {{- include "unpend.redisPassword" . | nindent 12 }}
            - { name: REDIS_URL, value: "redis://{{ include "unpend.name" . }}-redis:6379" }
            {{- else if .Values.redis.existingSecret }}
            - name: REDIS_URL
              valueFrom:
                secretKeyRef: { name: {{ quote .Values.redis.existingSecret }}, key: REDIS_URL }
            {{- else }}
            - { name: REDIS_URL, value: {{ quote .Values.redis.url }} }
            {{- end }}
            {{- if include "unpend.hasForges" .Values }}
            {{- include "unpend.pullRequestEnv" . | nindent 12 }}
            {{- end }}
            {{- /* `::` is every address of both families. A name that is given twice would break an upgrade. */}}
            {{- $defaults := dict "HOST" "::" "XDG_STATE_HOME" "/var/lib/unpend" }}
            {{- range .Values.extraEnv }}{{ $_ := unset $defaults .name }}{{ end }}
            {{- range $variable, $value := $defaults }}
            - { name: {{ $variable }}, value: {{ quote $value }} }
            {{- end }}
            {{- range .Values.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          volumeMounts:
            - { name: settings, mountPath: /etc/unpend, readOnly: true }
            {{- if $kubeconfig }}
            - { name: kubeconfig, mountPath: /etc/kubeconfig, readOnly: true }
            {{- end }}
            - { name: state, mountPath: /var/lib/unpend }
            {{- range .Values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        {{- with $kubeconfig }}
        - name: kubeconfig
          secret: { secretName: {{ quote . }} }
        {{- end }}
        - name: settings
          configMap: { name: {{ $name }} }
        {{- /* It outlives a container that is killed, and tells the next one which pod was in hand. */}}
        - name: state
          emptyDir: {}
        {{- range .Values.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
{{- end }}
{{- end }}
