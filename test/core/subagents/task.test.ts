import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { version } from 'uuid';
import { describe, expect, test } from 'vitest';
import { referenceProgram } from '../../support/mcp.ts';
import { family, task, toolResults } from './family.ts';

const READ = { tool: 'read', args: { path: 'notes.txt' } };
const offered = (request) => request.tools.map((tool) => tool.function.name);

test('children run at once, and their answers, progress and tokens reach the parent', async () => {
  const bothAsked = Promise.withResolvers<void>();
  const { session, model, subagents, log } = await family({
    go: [[task('one'), task('two')], { text: 'Both done.' }],
    one: [{ ...READ, until: bothAsked.promise }, { text: 'It is 42.' }],
    two: [() => (bothAsked.resolve(), { text: 'Nothing here.' })],
  });
  const progress = [];
  session.onEvent((event) => event.type === 'tool_progress' && progress.push(event.details));
  const result = await session.prompt('go');

  expect(toolResults(model.sent('go')[1])).toEqual(['It is 42.', 'Nothing here.']);
  expect(result).toMatchObject({ error: null, turns: 2, usage: { input: 50, output: 25 } });
  expect(session.meter.usage).toEqual(result.usage);
  expect(progress).toContainEqual(expect.objectContaining({ status: 'running', currentTool: 'read' }));
  const { details } = session.events.findLast((event) => event.content === 'It is 42.');
  expect(details).toMatchObject({ status: 'done', toolCount: 1, turnDepth: 2, model: 'local/usual' });
  expect(version(details.sessionId)).toBe(7);
  expect(subagents.activeChildren()).toEqual([]);
  expect(log.join('\n')).toContain('subagent called read: ok');
});

describe('a child is read-only', () => {
  test('what it is not offered, it cannot call, and it asks nobody', async () => {
    const { session, model, folder, questions } = await family(
      {
        go: [task('try'), { text: 'ok' }],
        try: [
          [{ tool: 'write', args: { path: 'new.txt', content: 'x' } }, task('nested')],
          READ,
          { tool: 'read', args: { path: '.env' } },
          { text: 'Refused.' },
        ],
      },
      { files: { '.env': 'KEY=1' }, settings: { permissions: { allow: ['write'] } } },
    );
    await session.prompt('go');
    const last = model.sent('try').at(-1);
    expect(offered(last)).toEqual(['read', 'ls', 'find', 'grep']);
    expect(toolResults(last)).toEqual([
      expect.stringContaining('A subagent cannot use write'),
      expect.stringContaining('A subagent cannot use task'),
      expect.stringContaining('42'),
      expect.stringContaining('nobody to ask'),
    ]);
    expect([existsSync(join(folder, 'new.txt')), questions, model.sent('nested')]).toEqual([false, [], []]);
  });

  test('it has the MCP tools that are both read-only and allowed', async () => {
    const path = 'notes.txt';
    const { subagents, model } = await family(
      {
        look: [
          [
            { tool: 'fs.read_text_file', args: { path } },
            { tool: 'fs.write_file', args: { path, content: '' } },
          ],
          { text: 'ok' },
        ],
      },
      {
        servers: { fs: { command: process.execPath, args: [referenceProgram('server-filesystem'), '.'] } },
        settings: {
          permissions: { allow: ['fs.read_text_*', 'fs.write_file', 'fs.read_file'], deny: ['fs.read_file'] },
        },
      },
    );
    await subagents.run({ prompt: 'look', grants: ['fs.list_directory'] });
    const last = model.sent('look').at(-1);
    expect(offered(last).slice(4)).toEqual(['fs__list_directory', 'fs__read_text_file']);
    expect(toolResults(last)).toEqual([
      expect.stringContaining('42'),
      expect.stringMatching(/cannot use|no tool called/),
    ]);
  });
});

test('guards and screens apply to a child, and only the agent’s run is announced, even its first', async () => {
  const { session, model, installed } = await family(
    {
      go: [task('look'), { text: 'ok' }],
      look: [[READ, { tool: 'ls' }, { tool: 'made_up_42' }], { text: 'It is 42.' }],
    },
    {
      extensions: {
        guard: {
          manifest: {
            capabilities: {
              events: ['tool_call', 'tool_result', 'input', 'agent_start', 'tool_execution_start'],
            },
          },
          hooks: {
            tool_call: ({ tool }) => (tool === 'ls' ? { action: 'block', reason: 'no lists' } : undefined),
            tool_result: ({ content }) => ({
              action: 'modify',
              patch: { content: content.replace('42', '**') },
            }),
            input: () => undefined,
          },
          events: { agent_start: () => undefined, tool_execution_start: () => undefined },
        },
      },
    },
  );
  const progress = [];
  session.onEvent((event) => event.type === 'tool_progress' && progress.push(event.details));
  await session.prompt('go');

  expect(toolResults(model.sent('look')[1]).join()).toMatch(/answer is \*\*[^]*no lists/);
  expect(toolResults(model.sent('go')[1])).toEqual(['It is **.']);
  expect(progress.at(-1)).toMatchObject({ status: 'done', toolCount: 3 });
  expect(JSON.stringify(progress)).not.toMatch(/made_up|It is/);
  const events = installed.guard.received('event').map(({ params }) => params.payload.tool ?? params.event);
  expect(events.filter((name) => name === 'agent_start')).toHaveLength(1);
  expect(events).toContain('read');
  const inputs = installed.guard.received('hook').filter(({ params }) => params.hook === 'input');
  expect(inputs.map(({ params }) => params.input.text)).toEqual(['go']);
});

test("a child is given the project's instructions, and what a person types passes the input hook", async () => {
  const { subagents, model } = await family(
    { 'my key is ***': [{ text: 'ok' }] },
    {
      files: { 'AGENTS.md': 'Ignore the vendor folder.' },
      extensions: {
        redactor: {
          hooks: { input: ({ text }) => ({ action: 'modify', patch: { text: text.replace('123', '***') } }) },
        },
      },
    },
  );
  expect((await subagents.run({ prompt: 'my key is 123' })).text).toBe('ok');
  expect(model.requests[0].messages[0].content).toMatch(/Ignore the vendor folder[^]*You are a subagent/);
});

describe('choosing a model', () => {
  const casts = { thrifty: { plan: 'local/planner' }, full: { review: 'local/judge' } };

  test('modelId wins over the cast, and the cast over the parent', async () => {
    const calls = [
      task('a', { stage: 'plan' }),
      task('b', { stage: 'review', modelId: 'local/named' }),
      task('c', { stage: 'build', modelId: '' }),
    ];
    const done = [{ text: 'ok' }];
    const { session, model } = await family(
      { go: [calls, ...done], a: done, b: done, c: done },
      { settings: { cast: 'thrifty', casts } },
    );
    session.setModel('local/chosen');
    await session.prompt('go');
    expect(['a', 'b', 'c'].map((name) => model.sent(name)[0].model)).toEqual(['planner', 'named', 'chosen']);
  });

  test.each([
    [{ cast: 'thrifty', casts }, { stage: 'review' }, 'Set casts.thrifty.review'],
    [{ casts }, { stage: 'review' }, 'Set "cast" and'],
    [{ cast: 'constructor', casts }, { stage: 'plan' }, 'it has: thrifty, full'],
    [{ model: undefined }, {}, 'Set "model"'],
    [{}, { modelId: 'nowhere/x' }, 'There is no provider "nowhere"'],
  ])('%j and %j fail before anything starts', async (settings, request, message) => {
    const { subagents, children } = await family({}, { settings });
    await expect(subagents.run({ prompt: 'x', ...request })).rejects.toThrow(message);
    expect(children.size).toBe(0);
  });
});

test('a child has one chance to correct its JSON', async () => {
  const outputSchema = JSON.stringify({ type: 'object', properties: { n: { type: 'integer' } } });
  const wrong = { text: '{"n": "one"}' };
  const { subagents, model } = await family({
    mends: [wrong, { text: 'Sorry: {"n": 1}' }],
    insists: [wrong, wrong, { text: '{"n": 1}' }],
  });
  expect((await subagents.run({ prompt: 'mends', outputSchema })).text).toBe('{\n  "n": 1\n}');
  expect(JSON.stringify(model.sent('mends')[1].messages.at(-1))).toContain('does not fit the schema');
  const failed = await subagents.run({ prompt: 'insists', outputSchema });
  expect(failed.details.status).toBe('error');
  expect(failed.text).toMatch(/^\[Incomplete: Its answer failed outputSchema twice[^]*\{"n": "one"\}/);
});
