import { pruneResourceSlice } from '../src/cluster/model/devices.js';
import { parseObjects } from '../src/cluster/dump.js';
import { anyPattern } from '../src/common/patterns.js';
import { explainPaste } from '../src/paste/explain-paste.js';
import { LARGEST_PASTE, readPaste } from '../src/paste/read-paste.js';
import { DeviceSelectors } from '../src/scheduler/devices/selectors.js';
import { ALIASES_IN_KEYS, COSTLY_SELECTORS, podTable } from './hostile-inputs.js';
import type { Row } from './table.js';

const REPEATED_IN_PASTES = [
  'Name:',
  'kind:Pod ',
  'I0101 10: ',
  'ErrImagePull ',
  `Warning FailedMount ${'\\'.repeat(1990)} `,
];
const ORDINARY_SELECTORS = [
  'device.driver == "gpu.example.com"',
  'device.capacity["gpu.example.com"].memory.compareTo(quantity("30Gi")) >= 0',
  'device.attributes["gpu.example.com"].model.matches("^(a|h)100")',
];
const JUST_AFFORDABLE = `[${'1,'.repeat(80)}1].all(x, x + x > 0)`;

/** With the garbage collector's threads. A refusal counts as an end. */
function cpuMs(work: () => unknown): number {
  const before = process.cpuUsage();
  try {
    work();
  } catch {}
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

/** The CPU time of the worst inputs known. */
export function benchHostile(deviceCount: number): Row[] {
  const gpu = { name: 'gpu', attributes: { model: { string: 'a100' } }, capacity: { memory: { value: '40Gi' } } };
  const { devices } = pruneResourceSlice({
    spec: {
      driver: 'gpu.example.com',
      pool: { name: 'pool', generation: 0, resourceSliceCount: 1 },
      devices: Array.from({ length: deviceCount }, () => gpu),
    },
  });
  const selecting = (expressions: string[], count: number): number => {
    const selectors = new DeviceSelectors();
    return cpuMs(() => devices.slice(0, count).map((device) => selectors.select(expressions, device)));
  };
  const worstSelector = (count: number): number =>
    Math.max(...Object.values(COSTLY_SELECTORS).map((expression) => selecting([expression], count)));
  const pasting = (text: string): number => cpuMs(() => explainPaste(readPaste(text)));
  const filled = REPEATED_IN_PASTES.map((unit) => unit.repeat(LARGEST_PASTE / unit.length));
  return [
    ['A pattern of 500 stars, CPU ms', cpuMs(() => anyPattern([`${'*a'.repeat(499)}*b*`])('a'.repeat(1000))), 10],
    [`Three ordinary selectors on ${deviceCount} devices, CPU ms`, selecting(ORDINARY_SELECTORS, deviceCount), 3000],
    ['The worst selector on one device, CPU ms', worstSelector(1), 100],
    [`The worst selector on ${deviceCount} devices, CPU ms`, worstSelector(deviceCount), 3000],
    [
      `A selector that just stays in budget on ${deviceCount} devices, CPU ms`,
      selecting([JUST_AFFORDABLE], deviceCount),
      5000,
    ],
    ['A pasted table of 40,000 rows, CPU ms', pasting(podTable(40_000)), 2000],
    ['The worst other paste of 1 MiB, CPU ms', Math.max(...filled.map(pasting)), 2000],
    ['A dump with 18 GB of aliases in its keys, CPU ms', cpuMs(() => parseObjects(ALIASES_IN_KEYS)), 100],
  ];
}
