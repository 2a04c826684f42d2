/** Work that may still be done. It is counted and not timed, so that every machine gives the same answer. */
export class Budget {
  spent = 0;

  constructor(private limit: number) {}

  get isOverdrawn(): boolean {
    return this.spent > this.limit;
  }

  grant(amount: number): void {
    this.limit += amount;
  }

  /** Whether there was enough. */
  spend(amount: number): boolean {
    this.spent += amount;
    return !this.isOverdrawn;
  }
}
