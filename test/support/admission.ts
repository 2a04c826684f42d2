import { custom } from './controllers.js';

/** Over the pods labelled `app=db`. */
export const budget = (spec: object, disruptionsAllowed = 0, { name = 'db', namespace = 'default' } = {}) =>
  custom(
    'policy/v1',
    'PodDisruptionBudget',
    { name, namespace },
    { spec: { selector: { matchLabels: { app: 'db' } }, ...spec }, status: { disruptionsAllowed } },
  );

export const runtimeClass = (name: string, fields: object) =>
  custom('node.k8s.io/v1', 'RuntimeClass', { name }, { handler: name, ...fields });

export const limitRange = (defaultRequest: object) =>
  custom(
    'v1',
    'LimitRange',
    { name: 'defaults', namespace: 'default' },
    { spec: { limits: [{ type: 'Container', defaultRequest }] } },
  );
