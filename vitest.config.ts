import { defineConfig } from 'vitest/config';

const shared = { setupFiles: ['test/support/isolate.ts'], testTimeout: 30_000, hookTimeout: 30_000 };
const faults = { ...shared, include: ['test/faults/*.test.ts'], testTimeout: 90_000, fileParallelism: false };

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          ...shared,
          name: 'core',
          include: ['test/{core,cli,language-server,webview,sdk,examples,docs}/**/*.test.{ts,tsx}'],
        },
      },
      { test: { ...faults, name: 'faults' } },
      { test: { ...faults, name: 'soak', env: { BERTH_TEST_SOAK: '1' } } },
      { test: { ...shared, name: 'protocol', include: ['test/protocol/**/*.test.ts'] } },
      { test: { ...shared, name: 'conformance', include: ['test/conformance/**/*.test.ts'] } },
      {
        test: {
          ...shared,
          name: 'live',
          include: ['test/live/*.test.ts'],
          globalSetup: ['test/live/global-setup.ts'],
          testTimeout: 900_000,
        },
      },
      {
        test: {
          ...shared,
          name: 'install',
          include: ['test/install/*.test.ts'],
          globalSetup: ['test/install/global-setup.ts', 'test/support/editor/global-setup.ts'],
          testTimeout: 300_000,
          hookTimeout: 900_000,
          fileParallelism: false,
        },
      },
      {
        test: {
          ...shared,
          name: 'desktop',
          include: ['test/editor/in-host.test.ts'],
          globalSetup: ['test/install/desktop-setup.ts'],
          testTimeout: 180_000,
        },
      },
      {
        test: {
          ...shared,
          name: 'editor',
          include: ['test/editor/**/*.test.ts'],
          globalSetup: ['test/support/editor/global-setup.ts'],
          testTimeout: 180_000,
          hookTimeout: 180_000,
          fileParallelism: false,
        },
      },
    ],
  },
});
