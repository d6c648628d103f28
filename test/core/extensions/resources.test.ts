import { expect, test } from 'vitest';
import { cli } from '../../support/cli.ts';
import { writeExtension } from '../../support/extensions.ts';
import { writeFiles } from '../../support/scratch.ts';

test("the built program tells the model of an extension's skills", async () => {
  const { berth, useModel, userExtensions } = cli();
  const model = await useModel([{ text: 'Done.' }]);
  const { dir } = writeExtension(userExtensions, 'a', { manifest: { resources: { skills: 'skills' } } });
  writeFiles(dir, { 'skills/tagging/SKILL.md': '---\ndescription: How releases are tagged\n---\n' });
  expect((await berth('run', 'Hi')).stderr).not.toContain('Left out');
  expect(JSON.stringify(model.requests)).toContain('How releases are tagged');
});
