// An init container runs this to fill the chart's empty Secret with a password for the bundled Redis.
const { randomBytes } = require('node:crypto');
const { readFileSync } = require('node:fs');
const { request } = require('node:https');
const { text } = require('node:stream/consumers');

const { REDIS_PASSWORD, SECRET_PATH, KUBERNETES_SERVICE_HOST, KUBERNETES_SERVICE_PORT } = process.env;
if (REDIS_PASSWORD) process.exit(0);

const account = (file) => readFileSync(`/var/run/secrets/kubernetes.io/serviceaccount/${file}`, 'utf8');
const options = {
  method: 'PATCH',
  host: KUBERNETES_SERVICE_HOST,
  port: KUBERNETES_SERVICE_PORT,
  path: SECRET_PATH,
  ca: account('ca.crt'),
  headers: { authorization: `Bearer ${account('token')}`, 'content-type': 'application/merge-patch+json' },
  signal: AbortSignal.timeout(30_000),
};

// The Secret becomes immutable in the same write, so the first replica's password is the one that stays.
const patch = { immutable: true, stringData: { REDIS_PASSWORD: randomBytes(24).toString('hex') } };
request(options, async (response) => {
  const answer = await text(response);
  if (response.statusCode === 200 || answer.includes('field is immutable')) return;
  throw new Error(`Cannot store a password for Redis. Set redis.passwordSecret to a Secret of your own. ${answer}`);
}).end(JSON.stringify(patch));
