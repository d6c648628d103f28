import { Outline } from '../core/config/outline.ts';
import { configSchema } from '../core/config/schema.ts';
import { manifestSchema } from '../core/extensions/manifest.ts';
import { serverFileSchema } from '../core/mcp/config/definition.ts';
import type { FileKind } from './context.ts';
import type { Cursor } from './cursor.ts';
import { jsonCursor } from './json-cursor.ts';
import { tomlCursor } from './toml-cursor.ts';

interface Language {
  outline: Outline;
  cursorAt(text: string, offset: number): Cursor | undefined;
}

export const LANGUAGES: Record<FileKind, Language> = {
  settings: { outline: Outline.of(configSchema), cursorAt: jsonCursor },
  servers: { outline: Outline.of(serverFileSchema), cursorAt: jsonCursor },
  manifest: { outline: Outline.of(manifestSchema), cursorAt: tomlCursor },
};
