import type { Counters, Device, ResourceSlice } from '../../cluster/model/devices.js';

/** What is left of the counters that partitions share, once those in use have taken theirs. */
export function countersLeft(slices: readonly ResourceSlice[], isTaken: (device: Device) => boolean): Counters {
  const left = new Map(slices.flatMap(({ counters }) => [...counters]));
  if (left.size === 0) return left;
  for (const device of slices.flatMap(({ devices }) => devices).filter(isTaken))
    for (const [counter, amount] of device.consumes)
      if (left.has(counter)) left.set(counter, left.get(counter)! - amount);
  return left;
}

/** Whether a partition still fits beside those that have been `chosen` for the same pod. */
export function hasCountersFor(device: Device, left: Counters, chosen: readonly { device: Device }[] = []): boolean {
  for (const [counter, amount] of device.consumes) {
    const needed = chosen.reduce((sum, one) => sum + (one.device.consumes.get(counter) ?? 0n), amount);
    if (needed > (left.get(counter) ?? 0n)) return false;
  }
  return true;
}
