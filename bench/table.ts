export const ACK_TARGET_MS = 250;

/** A measurement that timed out is `Infinity`. */
export type Row = [what: string, measured: number, target?: number];

const shown = (figure: number): number | string => (Number.isFinite(figure) ? Number(figure.toFixed(1)) : 'timed out');

export function print(rows: Row[]): void {
  console.table(
    Object.fromEntries(
      rows.map(([what, measured, target]) => [
        what,
        target === undefined
          ? { measured: shown(measured) }
          : { measured: shown(measured), target: shown(target), met: measured <= target && Number.isFinite(target) },
      ]),
    ),
  );
}
