import type { HostPort } from '../../cluster/model/pod.js';
import { podsOn, type Filter } from '../filter.js';

const EVERY_ADDRESS = '0.0.0.0';

const clash = (a: HostPort, b: HostPort): boolean =>
  a.port === b.port && a.protocol === b.protocol && (a.ip === b.ip || a.ip === EVERY_ADDRESS || b.ip === EVERY_ADDRESS);

export const nodePorts: Filter = (pod, cluster) => {
  if (pod.spec.hostPorts.length === 0) return undefined;
  return (node, nominees) => {
    const neighbours = podsOn(cluster, node, nominees);
    return pod.spec.hostPorts.flatMap((port) => {
      const holder = neighbours.find(({ spec }) => spec.hostPorts.some((held) => clash(port, held)));
      return holder ? [{ cause: 'host-port' as const, port, holder }] : [];
    });
  };
};
