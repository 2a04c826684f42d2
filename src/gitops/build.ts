import type { KubernetesObject } from '@kubernetes/client-node';
import type { Change, ChangeTarget } from '../cluster/change.js';
import type { DeployedRepository } from '../cluster/model/gitops.js';
import { refuseGenerated } from './edits/generated.js';
import type { WantedField } from './edits/writes.js';
import { Refusal } from './refusal.js';
import type { ChartStore, Renderer } from './render/renderer.js';
import type { Rendered } from './rendered.js';
import { textIn, type Tree } from './repository/tree.js';

/** Reads Argo CD's and Flux's objects, and the ones that they deploy, whole and as they are now. */
export interface ObjectReader {
  /** Without a namespace it looks in all. It returns nothing if the object does not exist or may not be read. */
  read(target: ChangeTarget): Promise<KubernetesObject | undefined>;
  /** Every Application or Kustomization, wherever `read` finds them. Only the fields that name a source need be there. */
  deployers(): Promise<KubernetesObject[]>;
  /** Every HelmRelease. */
  releases(): Promise<KubernetesObject[]>;
}

/** All that a proof needs of the world. */
export interface GitOps {
  objects: ObjectReader;
  /** Throws a `Refusal` for a repository that may not be read. */
  treeOf(repository: DeployedRepository): Promise<Tree>;
  renderer: Renderer;
  charts: ChartStore;
  kubeVersion?: string;
  /** The API groups that the cluster serves, which charts ask about. */
  apiVersions?: readonly string[];
}

export interface FileEdit {
  repository: DeployedRepository;
  tree: Tree;
  path: string;
  before: string;
  after: string;
  /** For a template, which is no YAML: what the edited part of it renders to. */
  asRendered?: { before: string; after: string };
}

/** `deployer` is set where the file is another deployer's, and `reaches` where other objects change too. */
export type ProvenEdit = FileEdit & { deployer?: Deployer; reaches?: string[] };

/** One way to make a change, and all that the source renders to with it. */
export interface Attempt {
  rendered: Rendered;
  /** The file that it edits, where that is known before `edit`. */
  path?: string;
  /** Called only once `rendered` has passed, since it may take a proof of its own. */
  edit(): Promise<ProvenEdit>;
}

/** The object that syncs a repository into the cluster. */
export interface Deployer extends ChangeTarget {
  /** After a merge, a person must still sync it. */
  isManual: boolean;
}

/** What one source of an Application, a Kustomization or a HelmRelease makes, and how to change that. */
export interface Build {
  render(): Promise<Rendered>;
  /** Where an object goes that names no namespace, if the deployer says. */
  namespace?: string;
  /** The smallest edit first. A way that cannot be taken is given as the reason why. */
  attempts(object: KubernetesObject, fields: readonly WantedField[]): AsyncGenerator<Attempt | Refusal>;
  /** Why no attempt had the wanted effect, if the build can tell. */
  whyUnchanged?(object: KubernetesObject, fields: readonly WantedField[]): Promise<Refusal>;
  /** All that it renders is one Helm release, whose workloads may share an edit. */
  isRelease?: boolean;
  /** An input that the render had to do without. */
  unreadInput?: string;
  /** What that input may decide: the places that hold a `${variable}`, or also a program's settings, if it is a whole set of values. */
  wildcards?: 'variables' | 'settings';
}

/** A file that can be edited: text in UTF-8 that no tool has encrypted or generated, on a branch. */
export async function editableFile(
  repository: DeployedRepository,
  tree: Tree,
  path: string,
): Promise<Omit<FileEdit, 'after'>> {
  if (repository.isPinned || !tree.branch) throw new Refusal('pinned', repository.revision);
  const text = await textIn(tree, path);
  if (text.includes('\uFFFD')) throw new Refusal('not-editable', path);
  if (/^"?sops"?:/m.test(text)) throw new Refusal('encrypted', path);
  await refuseGenerated(tree, path, text);
  return { repository, tree, path, before: text };
}

/** What the builds of one Application, Kustomization or HelmRelease are made from. */
export interface BuildContext<Kind extends KubernetesObject = KubernetesObject> extends GitOps {
  deployer: Kind;
  /** Proves a change to the deployer itself, through whatever manages that. */
  proveOwner: (change: Change) => Promise<ProvenEdit>;
}
