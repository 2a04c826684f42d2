import { Environment } from '@marcbachmann/cel-js';
import { LRUCache } from 'lru-cache';
import { RE2JS } from 're2js';
import { isQuantity, parseMilli } from '../../cluster/quantity.js';
import { memoized } from '../../common/collections.js';

export class Quantity {
  constructor(readonly milli: bigint) {}
}

const SEMVER = /^(\d+)\.(\d+)\.(\d+)(?:-([\w.-]+))?(?:\+[\w.-]+)?$/;

export class Semver {
  readonly release: bigint[];
  readonly prerelease: string[];

  constructor(text: string) {
    const match = SEMVER.exec(text);
    if (!match) throw new Error(`"${text}" is not a version`);
    this.release = match.slice(1, 4).map(BigInt);
    this.prerelease = match[4]?.split('.') ?? [];
  }
}

const compare = <T>(a: T, b: T): bigint => (a < b ? -1n : BigInt(a > b));

/** Numbers sort by value, and before words. */
function compareIdentifiers(a: string, b: string): bigint {
  const [aIsNumber, bIsNumber] = [a, b].map((identifier) => /^\d+$/.test(identifier));
  return aIsNumber && bIsNumber ? compare(BigInt(a), BigInt(b)) : compare(bIsNumber, aIsNumber) || compare(a, b);
}

function compareVersions(a: Semver, b: Semver): bigint {
  const differences = [
    ...a.release.map((part, at) => compare(part, b.release[at]!)),
    compare(a.prerelease.length === 0, b.prerelease.length === 0),
    ...a.prerelease.slice(0, b.prerelease.length).map((part, at) => compareIdentifiers(part, b.prerelease[at]!)),
    compare(a.prerelease.length, b.prerelease.length),
  ];
  return differences.find(Boolean) ?? 0n;
}

/** `v1.02` becomes `1.2.0`. */
function normalized(version: string): string {
  const [, numbers = '', rest = ''] = /^v?([\d.]*)(.*)$/s.exec(version) ?? [];
  const parts = [...numbers.split('.'), '0', '0'].slice(0, 3);
  return parts.map((part) => part.replace(/^0+(?=\d)/, '')).join('.') + rest;
}

function registerOrder<T>(environment: Environment, type: string, order: (a: T, b: T) => bigint): void {
  environment
    .registerFunction(`${type}.compareTo(${type}): int`, order)
    .registerFunction(`${type}.isGreaterThan(${type}): bool`, (a: T, b: T) => order(a, b) > 0n)
    .registerFunction(`${type}.isLessThan(${type}): bool`, (a: T, b: T) => order(a, b) < 0n)
    .registerOperator(`${type} == ${type}`, (a: T, b: T) => order(a, b) === 0n);
}

const patterns = new LRUCache<string, RE2JS>({ max: 50, memoMethod: (pattern) => RE2JS.compile(pattern) });

/** CEL with Kubernetes' quantities and versions, and what `parseSelector` calls. Few clusters need it, so it is built late. */
export const celEnvironment = memoized<void, Environment>(() => {
  const environment = new Environment({
    enableOptionalTypes: true,
    limits: { maxAstNodes: 1000, maxDepth: 60 },
  })
    .registerType('Quantity', Quantity)
    .registerType('Semver', Semver)
    .registerVariable('device', 'map')
    .registerFunction('quantity(string): Quantity', (text: string) => new Quantity(parseMilli(text)))
    .registerFunction('isQuantity(string): bool', isQuantity)
    .registerFunction('Quantity.add(Quantity): Quantity', (a: Quantity, b: Quantity) => new Quantity(a.milli + b.milli))
    .registerFunction('Quantity.sub(Quantity): Quantity', (a: Quantity, b: Quantity) => new Quantity(a.milli - b.milli))
    .registerFunction('Quantity.add(int): Quantity', (a: Quantity, b: bigint) => new Quantity(a.milli + 1000n * b))
    .registerFunction('Quantity.sub(int): Quantity', (a: Quantity, b: bigint) => new Quantity(a.milli - 1000n * b))
    .registerFunction('Quantity.isInteger(): bool', ({ milli }: Quantity) => milli % 1000n === 0n)
    .registerFunction('Quantity.asInteger(): int', ({ milli }: Quantity) => {
      if (milli % 1000n !== 0n) throw new Error('The quantity is not an integer');
      return milli / 1000n;
    })
    .registerFunction('Quantity.asApproximateFloat(): double', ({ milli }: Quantity) => Number(milli) / 1000)
    .registerFunction('semver(string): Semver', (text: string) => new Semver(text))
    .registerFunction(
      'semver(string, bool): Semver',
      (text: string, lax: boolean) => new Semver(lax ? normalized(text) : text),
    )
    .registerFunction('isSemver(string): bool', (text: string) => SEMVER.test(text))
    .registerFunction('Semver.major(): int', ({ release }: Semver) => release[0])
    .registerFunction('Semver.minor(): int', ({ release }: Semver) => release[1])
    .registerFunction('Semver.patch(): int', ({ release }: Semver) => release[2])
    .registerFunction('map.hasField(string): bool', (map: Map<string, unknown>, name: string) => map.has(name))
    .registerFunction('string.matchesRe2(string): bool', (text: string, pattern: string) =>
      patterns.memo(pattern).matcher(text).find(),
    );

  registerOrder<Quantity>(environment, 'Quantity', (a, b) => compare(a.milli, b.milli));
  registerOrder(environment, 'Semver', compareVersions);
  return environment;
});
