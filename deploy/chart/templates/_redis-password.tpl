{{/*
Until 0.3.0 the chart made the password itself. An install that Helm upgrades keeps that one, so Redis need not restart.
Argo CD has no `lookup`, and there the Secret may no longer hold the password that Redis started with.
*/}}
{{- define "unpend.earlierRedisPassword" -}}
{{ lookup "v1" "Secret" .Release.Namespace (printf "%s-redis" (include "unpend.name" .)) | dig "data" "REDIS_PASSWORD" "" }}
{{- end }}

{{- define "unpend.makesRedisPassword" -}}
{{- if and (include "unpend.bundlesRedis" .) (not .Values.redis.passwordSecret) }}
{{- if not (include "unpend.earlierRedisPassword" .) }}true{{ end }}
{{- end }}
{{- end }}

{{/* A password that is made in the cluster has a Secret of another name, so Redis restarts and takes it up. */}}
{{- define "unpend.redisSecret" -}}
{{- if .Values.redis.passwordSecret }}{{ .Values.redis.passwordSecret }}
{{- else }}{{ include "unpend.name" . }}-redis{{ if not (include "unpend.earlierRedisPassword" .) }}-password{{ end }}
{{- end }}
{{- end }}

{{- define "unpend.redisPassword" -}}
- name: REDIS_PASSWORD
  valueFrom:
    secretKeyRef:
      name: {{ include "unpend.redisSecret" . }}
      key: REDIS_PASSWORD
{{- end }}

{{/* It runs in the bot's pod, which reaches the API server anyway. Redis's pod has no token, and waits for the key. */}}
{{- define "unpend.redisPasswordMaker" -}}
{{- $secret := include "unpend.redisSecret" . -}}
- name: redis-password
  image: {{ include "unpend.image" . }}
  imagePullPolicy: {{ .Values.image.pullPolicy }}
  command: [node, --eval, {{ .Files.Get "make-password.cjs" | quote }}]
  env:
    - { name: SECRET_PATH, value: /api/v1/namespaces/{{ .Release.Namespace }}/secrets/{{ $secret }} }
    - { name: REDIS_PASSWORD, valueFrom: { secretKeyRef: { name: {{ $secret }}, key: REDIS_PASSWORD, optional: true } } }
  {{- include "unpend.containerSecurity" . | nindent 2 }}
  resources: {{ toJson .Values.resources }}
{{- end }}
