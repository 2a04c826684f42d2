const DENIED =
  /UnauthorizedOperation|AccessDenied|AuthorizationFailed|PermissionDenied|not authorized|does not have authorization|Required '[\w.]{1,80}' permission|NoCredentialProviders|failed to (?:retrieve|refresh cached) credentials/i;
/** `RequestLimitExceeded` and a rate's quota are throttling, which passes. */
const QUOTA = /VolumeLimitExceeded|QUOTA_EXCEEDED|Quota '\w{1,60}' exceeded|exceed(?:s|ing) approved .{0,80}quota/i;

/** As AWS, Google Cloud and Azure name one. */
const PERMISSIONS = [
  // Azure may first name a permission that the client does have.
  /does not have permission to perform action(?:\(s\))? '([\w./]{1,120})'/,
  /perform:? ([a-z\d-]{2,30}:[A-Z]\w{2,60})/,
  /Required '([\w.]{1,80})' permission/,
  /perform action '([\w./]{1,120})'/,
];

export interface ProvisioningFailure {
  /** `other` unless the cloud's words leave no doubt. */
  problem: 'permission' | 'quota' | 'other';
  permission?: string;
}

export function readProvisioningFailure(message: string): ProvisioningFailure {
  if (!DENIED.test(message)) return { problem: QUOTA.test(message) ? 'quota' : 'other' };
  const operation = /operation error EC2: (\w{1,60}),[^]{0,200}?UnauthorizedOperation/.exec(message)?.[1];
  const named = PERMISSIONS.map((pattern) => pattern.exec(message)?.[1]).find(Boolean);
  return { problem: 'permission', permission: named ?? (operation && `ec2:${operation}`) };
}
