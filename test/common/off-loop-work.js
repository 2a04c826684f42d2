export const describe = (given) => [process.pid, Object.keys(process.env), given];

export function fail() {
  throw Object.assign(new Error('line 3'), { line: 3 });
}

export function spin() {
  for (;;);
}

export const die = () => process.kill(process.pid, 'SIGKILL');
