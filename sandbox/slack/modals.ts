import { randomUUID } from 'node:crypto';
import { modalProblems } from './block-kit.js';
import type { Modal } from './blocks.js';
import { Refusal } from './refusal.js';

export type View = Modal & {
  id: string;
  /** What the app answered to the last submission, by block id. */
  errors?: Record<string, string>;
};

export interface SavedModals {
  opened: number;
  /** By user. */
  views: Record<string, View>;
}

const TRIGGER_LIFETIME_MS = 3000;

/** Each user's open modal, and the trigger ids that allow opening one. */
export class Modals {
  private readonly triggers = new Map<string, { user: string; issuedAt: number; used: boolean }>();
  private readonly views = new Map<string, View>();
  private opened = 0;

  constructor(private readonly changed: () => void) {}

  issueTrigger(user: string): string {
    const id = `${Date.now()}.${this.triggers.size}.${randomUUID().replaceAll('-', '')}`;
    this.triggers.set(id, { user, issuedAt: Date.now(), used: false });
    return id;
  }

  open(triggerId: string, view: unknown): View {
    const trigger = this.triggers.get(triggerId);
    if (!trigger) throw new Refusal('invalid_trigger_id');
    if (trigger.used) throw new Refusal('exchanged_trigger_id');
    if (Date.now() - trigger.issuedAt > TRIGGER_LIFETIME_MS) throw new Refusal('expired_trigger_id');
    const shown = this.show(trigger.user, view);
    trigger.used = true;
    return shown;
  }

  /** Applies the app's acknowledgement of a submission; an empty one closes the modal. */
  settle(user: string, ack: unknown): void {
    const answer = (ack ?? {}) as { response_action?: string; errors?: View['errors']; view?: unknown };
    const view = this.views.get(user);
    if (answer.response_action === 'update' || answer.response_action === 'push') this.show(user, answer.view);
    else if (answer.response_action === 'errors' && view) this.set(user, { ...view, errors: answer.errors });
    else this.close(user);
  }

  of(user: string): View | undefined {
    return structuredClone(this.views.get(user));
  }

  close(user: string): void {
    this.views.delete(user);
    this.changed();
  }

  save(): SavedModals {
    return structuredClone({ opened: this.opened, views: Object.fromEntries(this.views) });
  }

  /** The count comes too, since an app takes a view id that it has seen for a redelivery. */
  restore({ opened, views }: SavedModals): void {
    this.opened = opened;
    for (const [user, view] of Object.entries(views)) this.set(user, view);
  }

  clear(): void {
    this.triggers.clear();
    this.views.clear();
  }

  private show(user: string, view: unknown): View {
    const problems = modalProblems(view);
    if (problems.length > 0) throw new Refusal('invalid_arguments', problems);
    return this.set(user, { ...(view as Modal), id: `V${String(++this.opened).padStart(10, '0')}` });
  }

  private set(user: string, view: View): View {
    this.views.set(user, view);
    this.changed();
    return view;
  }
}
