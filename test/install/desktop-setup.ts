import type { TestProject } from 'vitest/node';
import { findDesktop } from '../../scripts/editors/desktop.ts';

/** For the in-host suite alone, which needs neither code-server nor a browser. */
export async function setup(project: TestProject) {
  const desktop = await findDesktop();
  if (!desktop)
    throw new Error('No desktop VS Code can run here. On Linux it needs a display, such as xvfb-run gives.');
  project.provide('desktop', desktop);
}
