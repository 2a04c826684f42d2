import { HOSTNAME, isDown, type Node } from '../../cluster/model/node.js';
import type { Requirement } from '../../cluster/model/selectors.js';
import type { Resources } from '../../cluster/quantity.js';
import { groupBy, minBy, unique, uniqueBy } from '../../common/collections.js';
import { ALIASES, allAccept, canonical, INSTANCE_TYPE, listedIn, onKey, rangeOf, ZONE } from './labels.js';
import type { Pool } from './pool.js';

/** A kind of machine whose size is known, from a node of the cluster or from requirements that state it. */
export interface Machine {
  capacity: Resources;
  allocatable: Resources;
  sample?: Node;
  /** The pool has such a node, so its disk and its kubelet's settings are known too. */
  isOwn?: boolean;
}

const ARCH = 'kubernetes.io/arch';

export const BYTES_PER_MIB = 2n ** 20n;

/** What a key says of a machine, in one word for AWS, EKS Auto Mode and Azure, such as `cpu` or `gpu-count`. */
const traitOf = (key: string): string | undefined =>
  canonical(key) === INSTANCE_TYPE || key === 'karpenter.azure.com/sku-name'
    ? 'type'
    : /^(?:(?:karpenter\.k8s\.aws|eks\.amazonaws\.com)\/instance|(?:karpenter|kubernetes)\.azure\.com\/sku)-(.+)/.exec(
        key,
      )?.[1];

export const onTrait = (trait: string, requirements: readonly Requirement[]): Requirement[] =>
  requirements.filter(({ key }) => traitOf(key) === trait);

/** AWS spells these traits out in the name of a type, or of a family. */
function traitsIn(name: string): Record<string, string | undefined> {
  const [, family, category, generation, size] = /^(([a-z]+)(\d+)[\w-]*)(?:\.([\w-]+))?$/.exec(name) ?? [];
  return { family, category, generation, size };
}

const isSpelledAs = (name: string, requirements: readonly Requirement[]): boolean =>
  Object.entries(traitsIn(name)).every(([trait, value]) => !value || allAccept(onTrait(trait, requirements), value));

/** Every instance type that the requirements leave, if they name them. */
function typesIn(requirements: readonly Requirement[]): string[] | undefined {
  const [types, families, sizes] = ['type', 'family', 'size'].map((trait) => listedIn(onTrait(trait, requirements)));
  const named = types ?? (sizes && families?.flatMap((family) => sizes.map((size) => `${family}.${size}`)));
  return named?.filter((type) => isSpelledAs(type, requirements) && allAccept(onTrait('type', requirements), type));
}

/** The types that the requirements leave, or else the families. */
const namesIn = (requirements: readonly Requirement[]): string[] | undefined =>
  typesIn(requirements) ?? listedIn(onTrait('family', requirements))?.filter((name) => isSpelledAs(name, requirements));

/** Whether all that the requirements leave is of the general kinds, which have no GPU. */
export function isGeneral(requirements: readonly Requirement[]): boolean {
  const kinds = namesIn(requirements)?.map(
    (name) => traitsIn(name)['category'] ?? /^(?:Standard_)?([A-Z])/.exec(name)?.[1] ?? '',
  );
  return [kinds, listedIn(onTrait('category', requirements))].some((all) =>
    all?.every((one) => /^[cmrtB-F]$/.test(one)),
  );
}

const typeOf = ({ labels }: Node): string | undefined => labels.get(INSTANCE_TYPE);

const kindOf = (node: Node): unknown => typeOf(node) ?? node.capacity;

/** One node of each type. Of several, it takes one that is up and whose device plugins run. */
export function samplesOf(nodes: Iterable<Node>): Node[] {
  return Array.from(groupBy(nodes, kindOf).values(), (alike) =>
    minBy(alike.slice(0, 15), (node) => [-[...node.allocatable.values()].filter(Boolean).length, isDown(node)])!,
  );
}

/** A node's label. Most of those that follow from its type are missing where Karpenter did not make it. */
export function labelOf(node: Node, key: string): string | undefined {
  if (node.labels.has(key)) return node.labels.get(key);
  const [trait, type] = [traitOf(key), typeOf(node)];
  const cpu = node.capacity.get('cpu');
  const derived = { ...traitsIn(type ?? ''), type, cpu: cpu && String((cpu + 999n) / 1000n) };
  return Object.entries(derived).find(([name]) => name === trait)?.[1] || undefined;
}

export const isMachineKey = (key: string): boolean => !!traitOf(key) || canonical(key) === ARCH;

/** The machines of the cluster that the requirements allow. A pool's own node is taken to meet what it does not show. */
function seenMachines(pool: Pool, requirements: readonly Requirement[]): Machine[] {
  const keys = unique(requirements.map(({ key }) => canonical(key))).filter(isMachineKey);
  const samples = uniqueBy([...samplesOf(pool.nodes), ...(pool.cloud?.types ?? [])], kindOf);
  return samples.flatMap((sample) => {
    const isOwn = sample.labels.get('karpenter.sh/nodepool') === pool.name;
    const meets = (key: string): boolean => {
      const [value, asked] = [labelOf(sample, key), onKey(key, requirements)];
      const isPools = isOwn && asked.every((one) => pool.nodePool!.requirements.includes(one));
      return allAccept(asked, value) || (value === undefined && isPools);
    };
    // Karpenter offers only what its cloud sells, and a node without a type may be anything.
    const isOffered = isOwn || (typeOf(sample) && sample.allocatable.get('pods') !== 1n);
    return isOffered && keys.every(meets) ? { ...sample, sample, isOwn } : [];
  });
}

/** From the fifth generation on, AWS gives a `large` 2 vCPUs, and an `Nxlarge` 4 times N. */
function cpusOf(type: string): number | undefined {
  const { generation, size = '' } = traitsIn(type);
  const times = /^(\d*)xlarge$/.exec(size)?.[1];
  const cpus = size === 'large' ? 2 : times === undefined ? undefined : 4 * Number(times || 1);
  return Number(generation) >= 5 && !type.startsWith('hpc') ? cpus : undefined;
}

/** A node of the family of a type, or of a family. It has the same processor. */
const relativeOf = (name: string, { cloud }: Pool): Node | undefined =>
  cloud?.types.find((node) => traitsIn(name)['family'] && typeOf(node)?.split('.')[0] === traitsIn(name)['family']);

/** In a general family, each vCPU has the same memory. A node reports a little less than it has. */
function mebibytesOf(type: string, pool: Pool): number | undefined {
  const [node, cpus] = [relativeOf(type, pool), cpusOf(type)];
  const shown = node && Number((node.capacity.get('memory') ?? 0n) / BYTES_PER_MIB) / (cpusOf(typeOf(node)!) ?? NaN);
  const each = [2048, 4096, 8192].find((whole) => shown && shown <= whole && shown > whole * 0.85);
  return /^[cmr]\d/.test(type) && cpus && each ? cpus * each : undefined;
}

/** The most vCPUs or mebibytes of the types that the requirements name. */
export function namedMost(trait: string, pool: Pool, requirements: readonly Requirement[]): number {
  const sizeOf = (type: string): number | undefined =>
    trait === 'cpu' ? cpusOf(type) : trait === 'memory' ? mebibytesOf(type, pool) : undefined;
  return Math.max(0, ...(typesIn(requirements) ?? []).map((type) => sizeOf(type) ?? Infinity)) || Infinity;
}

/** Whether the requirements name machines, and the cluster's nodes show that none has an architecture that they allow. */
export const leavesNoMachine = (pool: Pool, requirements: readonly Requirement[]): boolean | undefined =>
  namesIn(requirements)?.every((name) => {
    const arch = relativeOf(name, pool)?.labels.get(ARCH);
    return arch && !allAccept(onKey(ARCH, requirements), arch);
  });

/** What the system keeps for itself is not known, so it is put high. */
function machineOf(cpu: number, memory: number, gpus: [string, bigint][] = []): Machine {
  const sized = (milli: bigint, bytes: bigint): Resources =>
    new Map([['cpu', milli], ['memory', bytes], ['pods', cpu < 4 ? 29n : 58n], ...gpus]);
  const [milli, bytes] = [BigInt(cpu) * 1000n, BigInt(memory) * BYTES_PER_MIB];
  return { capacity: sized(milli, bytes), allocatable: sized((milli * 98n) / 100n - 100n, (bytes * 3n) / 4n) };
}

/** The named types whose family has a node here, in the sizes that every general family has. */
function namedMachines(pool: Pool, requirements: readonly Requirement[]): Machine[] {
  const others = requirements.filter(({ key }) => isMachineKey(key) && !/^(type|size)$/.test(traitOf(key) ?? ''));
  return (typesIn(requirements) ?? []).flatMap((type) => {
    const memory = /^[^z]+\.(|x|2x|4x)large$/.test(type) && mebibytesOf(type, pool);
    const meets = (one: Requirement): boolean =>
      /arch$|family$|category$|generation$/.test(one.key) &&
      allAccept([one], labelOf(relativeOf(type, pool)!, canonical(one.key)));
    return memory && others.every(meets) ? machineOf(cpusOf(type)!, memory) : [];
  });
}

/** The general kinds of AWS and of Azure. */
const GIB_PER_CPU = new Map(Object.entries({ c: 2, m: 4, r: 8, F: 2, D: 4, E: 8 }));

/** These leave machines of every usual size. */
const BROAD = /^(cpu|memory|generation|version|hypervisor|category)$/;

/** The machines that the requirements themselves prove. Where they leave a size open, only a small one is certain. */
function statedMachines(requirements: readonly Requirement[]): Machine[] {
  const kinds = listedIn(onTrait('category', requirements)) ?? listedIn(onTrait('family', requirements));
  const [onCpu, onMemory] = [onTrait('cpu', requirements), onTrait('memory', requirements)];
  const isNarrow =
    kinds?.some((kind) => /^[cmrDEF]$/.test(kind)) === false ||
    rangeOf(onTrait('generation', requirements))[0] > 7 ||
    requirements.some(({ key, operator }) => {
      const trait = traitOf(key);
      return trait && !BROAD.test(trait) && !/^(NotIn|DoesNotExist)$/.test(operator) && !/azure.*family/.test(key);
    });
  if (!['amd64', 'arm64'].some((arch) => allAccept(onKey(ARCH, requirements), arch))) return [];
  const [[least, most], [leastMemory, mostMemory]] = [rangeOf(onCpu), rangeOf(onMemory)];
  const usual = [2, 4, 8, 16, 32, 48, 64].filter((cpu) => allAccept(onCpu, String(cpu)));
  const isBounded = most < Infinity || mostMemory < Infinity;
  const cpus = usual.filter((cpu) =>
    isNarrow ? cpu === least && listedIn(onCpu) : isBounded || cpu <= 4 || cpu === usual[0],
  );
  const memoriesFor = (cpu: number): number[] =>
    isNarrow || (least === most && leastMemory === mostMemory)
      ? [listedIn(onMemory) ? leastMemory : cpu * 2048]
      : (kinds ?? ['c', 'm', 'r']).map((kind) => (GIB_PER_CPU.get(kind) ?? 2) * cpu * 1024);
  const gpus = BigInt(rangeOf(onTrait('gpu-count', requirements))[0]);
  const maker = listedIn(onTrait('gpu-manufacturer', requirements))?.join() === 'amd' ? 'amd' : 'nvidia';
  return cpus.flatMap((cpu) =>
    memoriesFor(cpu)
      .filter((memory) => allAccept(onMemory, String(memory)))
      .map((memory) => machineOf(cpu, memory, [[`${maker}.com/gpu`, gpus]])),
  );
}

/** The machines of known size that the pool could launch, and whether there are no others. */
export function machinesOf(pool: Pool, requirements: readonly Requirement[]): { machines: Machine[]; areAll: boolean } {
  const seen = seenMachines(pool, requirements);
  const areAll = !!typesIn(requirements)?.every((type) => seen.some(({ sample }) => typeOf(sample!) === type));
  return {
    machines: areAll ? seen : [...seen, ...namedMachines(pool, requirements), ...statedMachines(requirements)],
    areAll,
  };
}

/** The node that the pool would make of a machine, with the first of the values that the requirements leave. */
export function nodeFrom(machine: Machine, pool: Pool, requirements: readonly Requirement[]): Node {
  const { sample, isOwn, capacity, allocatable } = machine;
  const name = `new ${pool.name} node`;
  const inherited = [...(sample?.labels ?? [])].filter(
    ([key]) => isMachineKey(key) || (isOwn && /(^|\.)(kubernetes\.io|karpenter\.[\w.]+)\//.test(key)),
  );
  const labels = new Map([['kubernetes.io/os', 'linux'], ...inherited, [HOSTNAME, name]]);
  for (const [key, asked] of groupBy(requirements, (one) => canonical(one.key))) {
    if (allAccept(asked, labels.get(key))) continue;
    const cpu = traitOf(key) === 'cpu' ? String(capacity.get('cpu')! / 1000n) : undefined;
    const value = (sample && labelOf(sample, key)) ?? cpu;
    const chosen = value && allAccept(asked, value) ? value : (listedIn(asked)?.[0] ?? String(rangeOf(asked)[0]));
    if (allAccept(asked, undefined)) labels.delete(key);
    else labels.set(key, chosen);
  }
  for (const [alias, key] of ALIASES)
    if (labels.has(key) && (key === ZONE || labels.has(alias))) labels.set(alias, labels.get(key)!);
  const healthy = { badConditions: [], failedDevices: [], maintenanceConditions: [], deleting: false };
  const { taints } = pool.nodePool!;
  return { name, uid: '', labels, annotations: new Map(), taints, capacity, allocatable, ...healthy };
}
