import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** No welcome page, tips or built-in chat, and nothing fetched in the background. */
const QUIET_SETTINGS = {
  'chat.disableAIFeatures': true,
  'extensions.autoCheckUpdates': false,
  'extensions.ignoreRecommendations': true,
  'git.openRepositoryInParentFolders': 'never',
  'json.schemaDownload.enable': false,
  'npm.fetchOnlinePackageInfo': false,
  'remote.autoForwardPorts': false,
  'security.workspace.trust.startupPrompt': 'once',
  'telemetry.telemetryLevel': 'off',
  'typescript.disableAutomaticTypeAcquisition': true,
  'update.mode': 'none',
  'workbench.enableExperiments': false,
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.startupEditor': 'none',
  'workbench.tips.enabled': false,
};

/** An editor's settings, state and extensions, kept in one folder and apart from the user's own. */
export interface Profile {
  folder: string;
  extensions: string;
  /** Makes desktop VS Code or code-server use this profile. */
  args: string[];
}

/** A profile that is already there keeps its settings. */
export function prepareProfile(folder: string, settings: Record<string, unknown> = {}): Profile {
  const extensions = join(folder, 'extensions');
  mkdirSync(extensions, { recursive: true, mode: 0o700 });
  if (mkdirSync(join(folder, 'User'), { recursive: true })) {
    const text = JSON.stringify({ ...QUIET_SETTINGS, ...settings }, null, 2);
    writeFileSync(join(folder, 'User', 'settings.json'), text);
  }
  return { folder, extensions, args: ['--user-data-dir', folder, '--extensions-dir', extensions] };
}
