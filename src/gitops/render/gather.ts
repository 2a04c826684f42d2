import { gatherChart } from './gather-chart.js';
import { gatherKustomization } from './gather-kustomization.js';
import type { Gatherer } from './renderer.js';

export const gatherer: Gatherer = { kustomization: gatherKustomization, chart: gatherChart };
