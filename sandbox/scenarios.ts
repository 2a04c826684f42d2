import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { projectRoot } from './paths.js';

const folder = join(projectRoot, 'sandbox/scenarios');

export function scenarioNames(): string[] {
  return readdirSync(folder).map((file) => basename(file, '.yaml'));
}

/** The YAML of a cluster with something stuck in it, for `ControlPlane.create`. */
export function scenario(name: string): string {
  return readFileSync(join(folder, `${name}.yaml`), 'utf8');
}
