import assert from 'node:assert/strict';
import * as vscode from 'vscode';

export const checks = {
  'activation registers every command that package.json declares': async () => {
    const berth = vscode.extensions.getExtension('berth.berth');
    assert.ok(berth);
    await berth.activate();

    const declared: { command: string }[] = berth.packageJSON.contributes.commands;
    const registered = await vscode.commands.getCommands();
    assert.ok(declared.length > 0);
    assert.deepEqual(
      declared.filter(({ command }) => !registered.includes(command)),
      [],
    );
  },
};
