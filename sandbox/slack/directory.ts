export const TEAM = { id: 'T0SANDBOX01', domain: 'sandbox' } as const;
export const ORGANISATION = 'E0SANDBOX01';
export const APP = { id: 'A0UNPEND001', botId: 'B0UNPEND001', userId: 'U0UNPEND001', name: 'unpend' } as const;

export const CHANNELS = {
  ops: 'C0OPS000001',
  alerts: 'C0ALERTS001',
  team: 'C0TEAM00001',
  closed: 'C0CLOSED001',
} as const;

export const USERS = {
  approver: 'U0APPROVER1',
  secondApprover: 'U0APPROVER2',
  member: 'U0MEMBER001',
  chinese: 'U0CHINESE01',
  outsider: 'U0OUTSIDER1',
} as const;

export const GROUPS = { sre: 'S0SRE000001' } as const;

export interface Channel {
  id: string;
  name: string;
  botIsMember: boolean;
  isArchived?: boolean;
}

export interface User {
  id: string;
  name: string;
  teamId: string;
  /** On Enterprise Grid, the organisation that they belong to. */
  enterpriseId?: string;
  /** What payloads and their profile give as their team, if not `teamId`. On Grid it may be an `E…` id, or nothing. */
  reportedTeam?: string | null;
  locale?: string;
  deleted?: boolean;
  isBot?: boolean;
  /** A guest, who may be in several channels or in one. */
  guest?: 'multi-channel' | 'single-channel';
}

export const reportedTeamOf = ({ teamId, reportedTeam = teamId }: User): string | undefined =>
  reportedTeam ?? undefined;

/** The app's Messages tab, for this person. */
export const directChannelOf = (user: string): string => `D${user.slice(1)}`;

export interface Group {
  id: string;
  name: string;
  users: string[];
}

/** Who and what is in the workspace. */
export class Directory {
  readonly channels = new Map<string, Channel>();
  readonly users = new Map<string, User>();
  readonly groups = new Map<string, Group>();
  /** Set for a workspace on Enterprise Grid. */
  enterpriseId?: string;

  constructor() {
    this.reset();
  }

  /** Like the other setters, this adds an entry or changes the given fields of an existing one. */
  setChannel(id: string, fields: Partial<Channel> = {}): void {
    this.channels.set(id, { name: id.toLowerCase(), botIsMember: true, ...this.channels.get(id), ...fields, id });
  }

  setUser(id: string, fields: Partial<User> = {}): void {
    const defaults = { name: id.toLowerCase(), teamId: TEAM.id, locale: 'en-US' };
    this.users.set(id, { ...defaults, ...this.users.get(id), ...fields, id });
    this.setChannel(directChannelOf(id), { name: 'directmessage' });
  }

  setGroup(id: string, fields: Partial<Group> = {}): void {
    this.groups.set(id, { name: id.toLowerCase(), users: [], ...this.groups.get(id), ...fields, id });
  }

  channel(id: string): Channel {
    const channel = this.channels.get(id);
    if (!channel) throw new Error(`The workspace has no channel ${id}.`);
    return channel;
  }

  user(id: string): User {
    const user = this.users.get(id);
    if (!user) throw new Error(`The workspace has no user ${id}.`);
    return user;
  }

  reset(): void {
    this.enterpriseId = undefined;
    for (const entries of [this.channels, this.users, this.groups]) entries.clear();
    for (const [name, id] of Object.entries(CHANNELS))
      this.setChannel(id, { name, botIsMember: id !== CHANNELS.closed });
    this.setUser(APP.userId, { name: APP.name, isBot: true });
    this.setUser(USERS.approver, { name: 'approver' });
    this.setUser(USERS.secondApprover, { name: 'second-approver' });
    this.setUser(USERS.member, { name: 'member' });
    this.setUser(USERS.chinese, { name: 'chinese-member', locale: 'zh-CN' });
    // Slack does not disclose the locale of someone from another workspace.
    this.setUser(USERS.outsider, { name: 'outsider', teamId: 'T0OUTSIDE01', locale: undefined });
    this.setGroup(GROUPS.sre, { name: 'sre', users: [USERS.secondApprover] });
  }
}
