// The functions whose cost grows with what a repository holds. They are called through `inWorker`.
export { usesOfCharts } from './app-charts.js';
export { generatorFiles, usesOfSets } from './application-sets.js';
export { childEdits } from './child-edits.js';
export { marksUnder, scalarKeys, settingKeys, templateOf, valuesAt } from './chart-keys.js';
export { shortDiffOf } from './diff.js';
export { editsBack } from './line-edits.js';
export { settingsMapIn } from './manifests.js';
export { chosen, releaseIn } from './render/chart-index.js';
export { firstNotIgnored } from './render/helm-ignore.js';
export { checkKustomization, checkPlugins } from './render/kustomize-loads.js';
export { encodedJob } from './render/renderer.js';
export { differencesIn, renderedFrom } from './rendered.js';
export { declaredIn } from './uses.js';
export { documentsFor } from './writes.js';
export { editYaml } from './yaml-edit.js';
