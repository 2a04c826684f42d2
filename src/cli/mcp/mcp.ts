import { McpServer, type CallToolResult } from '@modelcontextprotocol/server';
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';
import { MIB } from '../../common/read-text.js';
import { redact, secretsIn } from '../../config/secrets.js';
import { objectsInManifest } from '../../forecast/manifest.js';
import type { Language } from '../../i18n/language.js';
import { printable } from '../../i18n/text.js';
import { Translator } from '../../i18n/translator.js';
import type { QuestionResult } from '../../queries/inquiry.js';
import type { ForecastResult } from '../../queries/questions/forecasts.js';
import { ask, printed, readPolicy, sayingIn } from '../ask.js';
import { applying, capacityQuestion, draining, LARGEST_MANIFEST } from '../check/check.js';
import { explainIn } from '../explain/explain.js';
import { jsonWithin } from '../explain/json.js';
import type { SourceOptions } from '../explain/source.js';
import { explainedText } from '../explain/text.js';
import { capacityJson, forecastJson, listJson } from '../json.js';
import { Terminal, UsageError } from '../terminal.js';
import { openCache, type HeldSource } from './cache.js';

export interface McpOptions extends SourceOptions {
  lang: Language;
}

/** The official client drops the connection at a message of 10 MiB. */
const LARGEST_JSON = 4 * MIB;

const NAME = z.string().min(1).max(1000);
/** Assistants often send an empty string for an argument that they mean to leave out. */
const optionalName = (description: string): z.ZodType<string | undefined, string | undefined> =>
  z
    .string()
    .max(1000)
    .optional()
    .describe(description)
    .transform((name) => name?.trim() || undefined);

type Printout = [text: string, json: object];

/** Serves until standard input closes. */
export async function serveMcp(options: McpOptions, env: NodeJS.ProcessEnv, version: string): Promise<void> {
  const translator = new Translator({ language: options.lang });
  if (options.dump?.includes('-')) throw new UsageError(translator.plain('cli.mcp.stdin'));
  const policy = await readPolicy(env);
  const hold = await openCache(options, env, translator);

  async function call(
    namespace: string | undefined,
    print: (source: HeldSource) => Printout | Promise<Printout>,
  ): Promise<CallToolResult> {
    let source: HeldSource | undefined;
    try {
      source = await hold(namespace);
      const [text, json] = await Promise.resolve(source).then(print).catch(sayingIn(translator));
      const { staleSince } = source;
      if (staleSince === undefined) return { content: [{ type: 'text', text }], structuredContent: { ...json } };
      const warning = translator.plain('reply.stale', { since: { time: staleSince } });
      return {
        content: [{ type: 'text', text: `${warning}\n\n${text}` }],
        structuredContent: { ...json, staleSince: new Date(staleSince).toISOString() },
      };
    } catch (error) {
      const text = printable(redact((error as Error).message, secretsIn(env)));
      return { content: [{ type: 'text', text }], isError: true };
    } finally {
      source?.release?.();
    }
  }

  const terminal = new Terminal(false);
  const printout = (result: QuestionResult, json: object): Printout => [printed(result, translator, terminal), json];
  const ofForecast = (result: ForecastResult): Printout =>
    printout(result, forecastJson(result.forecasts[0]!, translator));

  function createServer(): McpServer {
    const server = new McpServer({ name: 'unpend', version });
    const tool = <Shape extends z.ZodRawShape>(
      name: string,
      description: string,
      shape: Shape,
      print: (input: z.output<z.ZodObject<Shape>>, source: HeldSource) => Printout | Promise<Printout>,
    ): void => {
      const inputSchema = z.strictObject(shape) as z.ZodObject;
      server.registerTool(name, { description, inputSchema, annotations: { readOnlyHint: true } }, (input) =>
        call(input['namespace'] as string | undefined, (source) =>
          print(input as z.output<z.ZodObject<Shape>>, source),
        ),
      );
    };
    tool(
      'list',
      'List the Kubernetes workloads that have Pending pods, each with its main cause.',
      { namespace: optionalName('Look only in this namespace, and not in all of them') },
      ({ namespace }, source) => {
        const result = ask({ verb: 'list', namespace }, source, policy);
        return printout(result, listJson(result.list));
      },
    );
    tool(
      'explain',
      "Explain why pods are Pending, by running the scheduler's filters on every node. Gives remedies that were tried in a simulation, best first, and applies none.",
      {
        target: optionalName(
          'A pod, a workload, KIND/NAME, NAMESPACE/NAME or the beginning of a name. Without it, every Pending pod is explained',
        ),
        namespace: optionalName('Look only in this namespace, and not in all of them'),
      },
      async ({ target, namespace }, source) => {
        const found = await explainIn({ ...source, namespace }, target, policy, translator);
        return [explainedText(found, translator, terminal), jsonWithin(LARGEST_JSON, found, translator)];
      },
    );
    tool(
      'check',
      'Forecast whether the pods of a manifest would be created, scheduled and rolled out. The outcome is fits, stuck or unsure. Nothing is applied.',
      {
        manifest: z
          .string()
          .max(LARGEST_MANIFEST.bytes)
          .describe('Rendered YAML or JSON, as for kubectl apply. The text itself, not a path'),
        namespace: optionalName("For objects that name none. The default is the kubeconfig context's"),
      },
      async ({ manifest }, source) =>
        ofForecast(ask(await applying(objectsInManifest(manifest))(source), source, policy)),
    );
    tool(
      'drain',
      'Forecast whether draining nodes would go through, and which pods would be left without a node. The outcome is fits, stuck or unsure. Nothing is drained.',
      {
        names: z.array(NAME).min(1).max(5000).describe('Nodes, pools or zones'),
        oneAtATime: z
          .boolean()
          .optional()
          .describe('Return each node to use before the next is drained, as in an upgrade'),
      },
      ({ names, oneAtATime }, source) => ofForecast(ask(draining(names, oneAtATime), source, policy)),
    );
    tool(
      'capacity',
      'Show the room in each node pool: whom it is reserved for, its free GPUs and the largest pods that fit. With cpu, memory or gpu, say whether and where such a pod would fit. With workload, say how many more replicas would fit, and what stops the next.',
      {
        names: z.array(NAME).max(5000).optional().describe('Only these nodes, pools or zones'),
        cpu: z.number().or(optionalName('')).describe("The pod's CPU request, such as 4 or 500m"),
        memory: optionalName("The pod's memory request, such as 8Gi"),
        gpu: z.number().or(optionalName('')).describe('How many GPUs the pod requests'),
        pods: z.int().min(1).optional().describe('How many such pods. The default is one'),
        workload: optionalName('A workload that has replicas, as NAME, KIND/NAME or NAMESPACE/NAME'),
        namespace: optionalName("The workload's namespace"),
      },
      (input, source) => {
        const result = ask(capacityQuestion(input, translator), source, policy);
        return printout(result, capacityJson(result, translator));
      },
    );
    return server;
  }

  await new Promise<void>((resolve) => {
    // The transport closes itself when the input ends, when the output breaks, and at a message that is too large.
    class Transport extends StdioServerTransport {
      override close(): Promise<void> {
        return super.close().finally(resolve);
      }
    }
    serveStdio(createServer, {
      transport: new Transport(process.stdin, process.stdout, { maxBufferSize: 3 * LARGEST_MANIFEST.bytes }),
      onerror: (error) => console.error(`unpend: ${printable(error.message)}`),
    });
  });
}
