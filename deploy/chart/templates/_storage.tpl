{{/*
Refuses a claim that nothing would bind. Away from a cluster `lookup` returns nothing at all, not an empty list,
and there is no check.
*/}}
{{- define "unpend.requireStorage" -}}
{{- $classes := lookup "storage.k8s.io/v1" "StorageClass" "" "" }}
{{- $claim := printf "data-%s-redis-0" (include "unpend.name" .) }}
{{- if and $classes (not (lookup "v1" "PersistentVolumeClaim" .Release.Namespace $claim)) }}
{{- $binds := false }}
{{- $names := list }}
{{- range $classes.items }}
{{- $names = append $names .metadata.name }}
{{- range $key, $value := .metadata.annotations }}
{{- if and (hasSuffix "kubernetes.io/is-default-class" $key) (eq $value "true") }}{{ $binds = true }}{{ end }}
{{- end }}
{{- end }}
{{- if not $binds }}
{{- range (lookup "v1" "PersistentVolume" "" "").items }}
{{- if and (not .spec.storageClassName) (eq (dig "status" "phase" "" .) "Available") }}{{ $binds = true }}{{ end }}
{{- end }}
{{- end }}
{{- if not $binds }}
{{- fail (printf "The cluster has no default StorageClass, so Redis would stay Pending. Set redis.storageClassName (the cluster has: %s), or redis.url for a Redis of your own, or redis.ephemeral=true to lose the bot's state whenever Redis's pod is replaced." (join ", " $names | default "none")) }}
{{- end }}
{{- end }}
{{- end }}
