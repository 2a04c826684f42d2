# From the top of the project: docker build -f deploy/Dockerfile -t unpend .
FROM docker.io/alpine/helm:4.2.0 AS helm
FROM registry.k8s.io/kustomize/kustomize:v5.8.1 AS kustomize

FROM docker.io/library/node:24-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY tsconfig.json ./
COPY locales locales
COPY deploy/chart/owned-keys.json deploy/chart/
COPY src src
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM docker.io/library/node:24-slim
WORKDIR /app
COPY --from=helm /usr/bin/helm /usr/local/bin/
COPY --from=kustomize /app/kustomize /usr/local/bin/
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/locales locales
COPY --from=build /app/deploy deploy
COPY --from=build /app/dist/src dist/src
ENV NODE_ENV=production HOST=0.0.0.0
# A number, so that Kubernetes can verify runAsNonRoot.
USER 1000:1000
EXPOSE 3000
ENTRYPOINT ["node", "dist/src/cli/main.js"]
CMD ["serve"]
