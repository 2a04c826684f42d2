import type { Translator } from '../../i18n/translator.js';
import type { Terminal } from '../terminal.js';
import type { Patch } from './patches.js';

/** A patch must keep its line endings and its context. YAML has no place for other control characters. */
const withoutControls = (patch: string): string => patch.replace(/\r(?!\n)|[^\P{Cc}\r\n\t]/gu, '�');

/**
 * Returns the lines that follow a remedy. Only a workload's best patch is printed as one, at the margin, so that the
 * whole output can be piped to `git apply`: the others are alternatives to it.
 */
export function patchPrinter(translator: Translator, terminal: Terminal): (patch: Patch | undefined) => string[] {
  const patched = new Set<string>();
  return (patch) => {
    if (!patch) return [];
    if ('reason' in patch) return terminal.blocks([{ type: 'text', text: translator.show(patch.says) }]);
    const { target, path, gitPatch, shortDiff } = patch;
    if (patched.has(target))
      return terminal.blocks([
        { type: 'text', text: translator.say('cli.repo.alternative', { path }) },
        { type: 'code', code: shortDiff },
      ]);
    patched.add(target);
    return [
      ...terminal.blocks([{ type: 'text', text: translator.say('cli.repo.patch', { path }) }]),
      withoutControls(gitPatch).replace(/\n$/, ''),
    ];
  };
}
