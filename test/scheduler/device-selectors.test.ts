import { expect, test } from '@jest/globals';
import { pruneResourceSlice } from '../../src/cluster/model/devices.js';
import { DeviceSelectors } from '../../src/scheduler/devices/selectors.js';
import { GPU, gpu, slice } from '../support/devices.js';

const [device] = pruneResourceSlice(slice('a', [gpu('gpu-0')])).devices;
const own = `device.attributes["${GPU}"]`;

test.each([
  [`has(${own}.model) && !has( (${own}).nvlink )`, true],
  [`has(device.attributes["other.example.com"].model)`, false],
  [`"has(a.b)".size() == 8`, true],
  [`${own}.nvlink`, { missingKey: 'nvlink' }],
  [`${own}.constructor == 1`, { missingKey: 'constructor' }],
  [`${own}.driverVersion.isGreaterThan(semver("1.10.0-rc.2"))`, true],
  [`semver("1.0.0-rc.10").isGreaterThan(semver("1.0.0-rc.9"))`, true],
  [`"${'a'.repeat(60)}!".matches("^(a+)+$")`, false],
  [`[1].all(a, [2].all(b, a < b))`, true],
  [`url("https://example.com").getScheme() == "https"`, 'unknown'],
  [`${own}.model`, 'unknown'],
  ['(', 'unknown'],
])('%s is %j', (expression, expected) => {
  expect(new DeviceSelectors().select([expression], device)).toEqual(expected);
});
