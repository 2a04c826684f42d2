import { sees } from '../../cluster/cluster.js';
import { requestsOf } from '../../cluster/model/pod.js';
import { formatAmount, parseAmount } from '../../cluster/quantity.js';
import { minBy, type NonEmpty } from '../../common/collections.js';
import { toYaml } from '../../common/yaml.js';
import { sharesOf } from '../../diagnosis/evidence/provenance.js';
import { freeOf } from '../../diagnosis/evidence/resources.js';
import { phrase } from '../../i18n/phrase.js';
import { limitRangesIn } from '../../simulation/admission.js';
import type { Shortage } from '../capacity/shortages.js';
import type { PlanContext } from '../context.js';
import { atSource } from '../instructions.js';
import { suggest, type Proposal } from '../remedy.js';
import { editing, setAmounts } from './template-edits.js';

/** The annotations of a pod template by which a mesh's injector sets its proxy's requests. */
const REQUEST_ANNOTATIONS: Record<string, Record<string, string> | undefined> = {
  'istio-proxy': { cpu: 'sidecar.istio.io/proxyCPU', memory: 'sidecar.istio.io/proxyMemory' },
  'linkerd-proxy': { cpu: 'config.linkerd.io/proxy-cpu-request', memory: 'config.linkerd.io/proxy-memory-request' },
};

/** A round figure that is no larger. */
function roundedDown(resource: string, amount: bigint): string {
  const unit = resource === 'cpu' ? 50n : 64n * 1024n ** 2n;
  return formatAmount(resource, amount >= unit ? amount - (amount % unit) : amount);
}

/** A default is nobody's estimate of this workload, so a quarter of it is as good a start as any. */
function ownRequests(shortages: readonly Shortage[], context: PlanContext): Proposal[] {
  const {
    replicas: [pod],
    cluster,
  } = context;
  const isDefaulted = ({ resource }: Shortage): boolean =>
    sharesOf(pod, resource, cluster).some(
      ({ from }) => from === 'limit-range' || (from === 'admission' && !sees(cluster, 'LimitRange', pod.namespace)),
    );
  const defaulted = shortages.filter(isDefaulted);
  const edit = setAmounts((container) => {
    const given = requestsOf(pod.spec.source.containers.find(({ name }) => name === container.name) ?? container);
    const requests = defaulted.flatMap((shortage) => {
      const { resource } = shortage;
      const [quarter, share] = [
        parseAmount(resource, given[resource] ?? 0) / 4n,
        freeOf(shortage) / BigInt(pod.spec.source.containers.length),
      ];
      const least = limitRangesIn(cluster, pod.namespace).map(({ min }) => parseAmount(resource, min[resource] ?? 0));
      const amount = quarter < share ? quarter : share;
      const isAllowed =
        amount > 0n && least.every((min) => parseAmount(resource, roundedDown(resource, amount)) >= min);
      return requestsOf(container)[resource] === undefined && isAllowed
        ? [[resource, roundedDown(resource, amount)]]
        : [];
    });
    return { requests: Object.fromEntries(requests) as Record<string, string> };
  });
  return defaulted.length > 0
    ? [{ ...editing('correct', phrase('advice.own-requests'), edit, context), proof: 'required' }]
    : [];
}

function smallerSidecar(shortage: Shortage, context: PlanContext): Proposal[] {
  const {
    replicas: [pod],
    cluster,
  } = context;
  const { resource, requested } = shortage;
  const missing = requested - freeOf(shortage);
  const sidecar = minBy(
    sharesOf(pod, resource, cluster).filter(({ from }) => from === 'injected'),
    ({ amount }) => [-amount],
  );
  if (sidecar?.from !== 'injected' || sidecar.amount <= missing) return [];
  const { name, amount } = sidecar;
  // A proxy that asks for as much as all the rest is more likely wrong than the cluster is too small.
  const kind = amount * 2n >= requested ? 'correct' : 'lower-requests';
  const annotation = REQUEST_ANNOTATIONS[name]?.[resource];
  if (!annotation) return [suggest(kind, phrase('advice.injected-request-unknown', { name }))];
  const yaml = toYaml({ metadata: { annotations: { [annotation]: roundedDown(resource, amount - missing) } } });
  return [{ kind, parts: [atSource({ says: [phrase('advice.injected-request', { name })], yaml }, context)] }];
}

/** For the part of a request that the workload did not ask for: change it where it comes from, or override it. */
export const adviceOnAddedRequests = (shortages: NonEmpty<Shortage>, context: PlanContext): Proposal[] => [
  ...ownRequests(shortages, context),
  ...(shortages.length === 1 ? smallerSidecar(shortages[0], context) : []),
];
