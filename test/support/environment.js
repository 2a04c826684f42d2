// Jest loads this file once in each worker, and without its module mapping, so it takes the sandbox from the build.
import { TestEnvironment } from 'jest-environment-node';
import { borrowControlPlane } from '../../dist/sandbox/cluster/spares.js';

/** Each test file has modules of its own, so what outlives a file must be handed to it from here. */
export default class Environment extends TestEnvironment {
  async setup() {
    await super.setup();
    this.global.borrowControlPlane = (servers) => borrowControlPlane(servers);
  }
}
