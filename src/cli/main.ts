#!/usr/bin/env node
import { createRequire } from 'node:module';
import { pipeline } from 'node:stream/promises';
import { Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { redact, secretsIn } from '../config/secrets.js';
import { LANGUAGE_CHOICES, languageNamed, type Language } from '../i18n/language.js';
import type { ExplainOptions } from './explain/explain.js';
import { printable } from './terminal.js';
import { UsageError } from './usage-error.js';

const { env, stdout } = process;
const { version } = createRequire(import.meta.url)('#package.json') as { version: string };
const hasColour = Boolean(stdout.isTTY && stdout.hasColors());
const isKubectlPlugin = process.argv[1]?.endsWith('kubectl-unpend');

function parseLanguage(name: string): Language {
  const language = languageNamed(name);
  if (!language) throw new InvalidArgumentError(`Choose ${LANGUAGE_CHOICES}.`);
  return language;
}

// Each command loads its own code, so that `explain` does not wait for Slack's and Redis's clients.
const program = new Command(isKubectlPlugin ? 'kubectl unpend' : 'unpend')
  .description('Explains why Kubernetes pods are Pending, and fixes it on approval in Slack.')
  .version(version)
  .exitOverride();

program
  .command('serve')
  .description('run the Slack bot, with settings from the environment')
  .action(async () => (await import('../app/serve.js')).serve(env));

program
  .command('render')
  .description('run Helm and kustomize for a bot whose UNPEND_RENDERER_URL names this server; needs no secret')
  .action(async () => (await import('./render.js')).serveRenders(env));

program
  .command('doctor')
  .description('check Slack, Kubernetes and Redis, and say what to change')
  .option('--post <channel>', 'also post, edit and delete a sample of each message there, in each language')
  .action(async ({ post }: { post?: string }) => {
    const { report, isHealthy } = await (await import('./doctor/doctor.js')).doctor(env, hasColour, post);
    console.log(report);
    process.exitCode = isHealthy ? 0 : 1;
  });

program
  .command('keys')
  .description('print new keys for a receiver, which keep Redis from being trusted with approvals')
  .option('--agent <file>', "print an agent's keys instead, given the receiver's")
  .action(async ({ agent }: { agent?: string }) => console.log(await (await import('./keys.js')).keys(agent)));

program
  .command('forget')
  .description('take a retired cluster out of the fleet')
  .argument('<cluster>', 'its UNPEND_CLUSTER_NAME')
  .action(async (name: string) => console.log(printable(await (await import('./forget.js')).forget(name, env))));

program
  .command('explain', { isDefault: isKubectlPlugin })
  .description('explain Pending pods in the terminal; changes nothing')
  .argument('[target]', 'a pod, a workload, KIND/NAME, NAMESPACE/NAME or the beginning of a name')
  .option('-n, --namespace <namespace>', 'look only in this namespace')
  .addOption(new Option('-A, --all-namespaces', 'look in every namespace').conflicts('namespace'))
  .option(
    '-f, --filename <file>',
    'read kubectl output from a file, or - for standard input; may be repeated',
    (file, files?: string[]) => [...(files ?? []), file],
  )
  .addOption(
    new Option('--lang <language>', LANGUAGE_CHOICES)
      .argParser(parseLanguage)
      .default(languageNamed(env['UNPEND_LANGUAGE']) ?? 'en'),
  )
  .addOption(new Option('-o, --output <format>', 'the output format').choices(['text', 'json']).default('text'))
  .option('--kubeconfig <file>', 'as for kubectl')
  .option('--context <name>', 'as for kubectl')
  .option('--repo <dir>', "prove each change against this checkout of the workload's source, and print the patch")
  .action(async (target: string | undefined, options: ExplainOptions) => {
    await pipeline(await (await import('./explain/explain.js')).explain(target, options, env, hasColour), stdout, {
      end: false,
    });
  });

function exitCodeFor(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  // The reader, such as `head`, has seen enough.
  if ((error as NodeJS.ErrnoException).code === 'EPIPE') return 0;
  console.error(`unpend: ${printable(redact((error as Error).message, secretsIn(env))).replaceAll('\n', ' ')}`);
  return error instanceof UsageError ? 2 : 1;
}

const code = await program.parseAsync().then(() => Number(process.exitCode ?? 0), exitCodeFor);
// Open watches and sockets would keep the process alive, so it exits as soon as its output is written.
stdout.on('error', () => {}).write('', () => process.exit(code));
