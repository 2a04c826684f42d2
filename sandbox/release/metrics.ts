export type MetricShapes = Record<string, { type: string; labels: string[] }>;

/** The bot's own metrics. A label shows only once its metric has a sample. */
export async function metricShapes(botUrl: string): Promise<MetricShapes> {
  const page = await (await fetch(`${botUrl}/metrics`)).text();
  const shapes: MetricShapes = {};
  for (const [, name = '', type = ''] of page.matchAll(/^# TYPE (unpend_\w+) (\w+)$/gm)) {
    const samples = page.match(new RegExp(`^${name}(_bucket)?\\{.*\\}`, 'gm')) ?? [];
    shapes[name] = { type, labels: [...new Set(samples.join().match(/\w+(?==")/g))].sort() };
  }
  return shapes;
}
