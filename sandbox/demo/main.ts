import { resolve } from 'node:path';
import { Command, InvalidArgumentError, Option } from 'commander';
import { LAB_NAMES, startDemo, type DemoOptions } from './demo.js';
import { LANGUAGES } from './page-actions.js';

const WRONG_USAGE = 2;

function parsePort(text: string): number {
  const port = Number(text);
  if (!/^\d+$/.test(text) || port < 1 || port > 65_535)
    throw new InvalidArgumentError('Give a number from 1 to 65535.');
  return port;
}

function parseClusters(text: string): number {
  if (!/^[1-9]$/.test(text) || Number(text) > LAB_NAMES.length)
    throw new InvalidArgumentError(`Give a number from 1 to ${LAB_NAMES.length}.`);
  return Number(text);
}

/** npm runs scripts in the package's folder, and notes where the person really was. */
const parseFile = (file: string): string => resolve(process.env.INIT_CWD ?? '.', file);

function readOptions(): DemoOptions {
  const program = new Command('npm run demo --')
    .description('Runs the bot on a real control plane, with a local page in place of Slack.')
    .addOption(new Option('--lang <language>', 'the language of the page and of alerts').choices(LANGUAGES))
    .option('--port <number>', 'the port of the page (default: any free one)', parsePort)
    .addOption(
      new Option('--clusters <count>', 'start several clusters, as one fleet')
        .argParser(parseClusters)
        .conflicts('kubeconfig'),
    )
    .addOption(new Option('--git', 'start Gitea too, with a workload to fix by a pull request').conflicts('kubeconfig'))
    .option('--kubeconfig <file>', 'show this cluster instead, read-only and creating nothing there', parseFile)
    .option('--context <name>', 'a context of that kubeconfig')
    .option('--allow-fixes', 'let approved fixes change that cluster')
    .showSuggestionAfterError(false)
    .exitOverride(({ exitCode }) => process.exit(exitCode && WRONG_USAGE));
  const options = program.parse().opts<DemoOptions>();
  if (!options.kubeconfig && (options.context !== undefined || options.allowFixes)) {
    program.error('error: --context and --allow-fixes need --kubeconfig');
  }
  return options;
}

// Exiting is all the cleaning up there is: the sandbox's processes and folders end with this process.
for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => process.exit(0));

try {
  const { url, bot, gitea, controlPlane } = await startDemo({
    ...readOptions(),
    progress: (line) => console.log(`${line}…`),
  });
  console.log(`\nOpen ${url} and type /pending. Ctrl-C stops everything.`);
  if (controlPlane) console.log(`For kubectl and unpend: export KUBECONFIG=${controlPlane.kubeconfig}`);
  if (gitea) {
    const { username, password } = gitea.admin;
    console.log(`To merge a pull request, sign in to ${gitea.url} as ${username}, with the password ${password}.`);
  }
  await bot.exited;
  console.error(`The bot has stopped. Its last output:\n${bot.output().trimEnd().split('\n').slice(-20).join('\n')}`);
} catch (failure) {
  console.error((failure as Error).message);
}
process.exit(1);
