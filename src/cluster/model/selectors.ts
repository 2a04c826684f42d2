/** A Map, since a label may be called `constructor`. */
export type Labels = ReadonlyMap<string, string>;

export interface Label {
  key: string;
  value: string;
}

export const formatLabel = ({ key, value }: Label): string => `${key}=${value}`;

export interface Requirement {
  key: string;
  operator: string;
  values: readonly string[];
}

/** All requirements must hold. An absent selector matches nothing; an empty one, everything. */
export type Selector = readonly Requirement[] | undefined;

/** One alternative of a node affinity. `fields` test the node's name. */
export interface NodeTerm {
  labels: readonly Requirement[];
  fields: readonly Requirement[];
}

const INTEGER = /^[+-]?\d{1,19}$/;

export function isGreater(left: string | undefined, right: string | undefined): boolean {
  return (
    left !== undefined &&
    right !== undefined &&
    INTEGER.test(left) &&
    INTEGER.test(right) &&
    BigInt(left) > BigInt(right)
  );
}

const isAtLeast = (left = '', right = ''): boolean =>
  INTEGER.test(left) && INTEGER.test(right) && !isGreater(right, left);

const LONGEST_SCANNED = 32;
const valueSets = new WeakMap<readonly string[], Set<string>>();

/** A list may hold a hundred thousand values, and is asked about for every node or pod. */
function isAmong(values: readonly string[], value: string): boolean {
  if (values.length <= LONGEST_SCANNED) return values.includes(value);
  if (!valueSets.has(values)) valueSets.set(values, new Set(values));
  return valueSets.get(values)!.has(value);
}

export function accepts({ operator, values }: Requirement, value: string | undefined): boolean {
  switch (operator) {
    case 'In':
      return value !== undefined && isAmong(values, value);
    case 'NotIn':
      return value === undefined || !isAmong(values, value);
    case 'Exists':
      return value !== undefined;
    case 'DoesNotExist':
      return value === undefined;
    case 'Gt':
      return isGreater(value, values[0]);
    case 'Lt':
      return isGreater(values[0], value);
    // Only a Karpenter NodePool has these two.
    case 'Gte':
      return isAtLeast(value, values[0]);
    case 'Lte':
      return isAtLeast(values[0], value);
    default:
      return false;
  }
}

export const matches = (selector: Selector, labels: Labels): boolean =>
  selector?.every((requirement) => accepts(requirement, labels.get(requirement.key))) ?? false;

interface Labelled {
  name: string;
  labels: Labels;
}

const unmetInTerm = (term: NodeTerm, node: Labelled): Requirement[] => [
  ...term.fields.filter((requirement) => !accepts(requirement, node.name)),
  ...term.labels.filter((requirement) => !accepts(requirement, node.labels.get(requirement.key))),
];

/** No terms at all (`undefined`) means no constraint; an empty list matches no node. */
export const matchesAnyTerm = (terms: readonly NodeTerm[] | undefined, node: Labelled): boolean =>
  terms?.some((term) => matches(term.labels, node.labels) && term.fields.every((field) => accepts(field, node.name))) ??
  true;

/** What the node lacks for the term that it comes closest to. */
export function unmetInClosestTerm(terms: readonly NodeTerm[], node: Labelled): Requirement[] {
  return terms.map((term) => unmetInTerm(term, node)).sort((a, b) => a.length - b.length)[0] ?? [];
}

/** Writes a requirement in kubectl's selector syntax. */
export function formatRequirement({ key, operator, values }: Requirement): string {
  const single = values.length === 1;
  switch (operator) {
    case 'In':
      return single ? `${key}=${values[0]}` : `${key} in (${values.join(',')})`;
    case 'NotIn':
      return single ? `${key}!=${values[0]}` : `${key} notin (${values.join(',')})`;
    case 'Gt':
      return `${key}>${values[0]}`;
    case 'Lt':
      return `${key}<${values[0]}`;
    case 'Gte':
      return `${key}>=${values[0]}`;
    case 'Lte':
      return `${key}<=${values[0]}`;
    default:
      return operator === 'DoesNotExist' ? `!${key}` : key;
  }
}

export const formatSelector = (selector: Selector): string => selector?.map(formatRequirement).join(',') || '{}';
