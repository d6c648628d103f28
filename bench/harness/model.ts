import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

export interface Reply {
  calls?: { name: string; input: object }[];
  /** The count of tokens in. */
  tokens?: number;
}

/** Gets the body unparsed, since parsing a long history would cost more than the turn that is being measured. */
export type Script = (body: Buffer) => Reply | Promise<Reply>;

/** A model on loopback, in Anthropic's format, which Berth and both peers speak. */
export async function startModel(script: Script) {
  const faults: unknown[] = [];
  let answers = 0;
  const server = createServer({ noDelay: true }, (request, response) => {
    const chunks: Buffer[] = [];
    request.on('data', (chunk: Buffer) => chunks.push(chunk));
    request.on('end', async () => {
      if (!/^\/v1\/messages(\?|$)/.test(request.url ?? '')) return void response.writeHead(404).end();
      try {
        const events = answer(await script(Buffer.concat(chunks)), ++answers);
        response.writeHead(200, { 'content-type': 'text/event-stream' });
        response.end(
          events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''),
        );
      } catch (error) {
        faults.push(error);
        response.writeHead(400).end();
      }
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** Throws whatever the script threw. */
    close(): void {
      server.close().closeAllConnections();
      if (faults.length > 0) throw faults[0];
    },
  };
}

function answer({ calls = [], tokens = 10 }: Reply, number: number): { type: string }[] {
  const uses = calls.map(({ name, input }, index) => ({
    content_block: { type: 'tool_use', id: `toolu_${number}_${index}`, name, input: {} },
    delta: { type: 'input_json_delta', partial_json: JSON.stringify(input) },
  }));
  const words = { content_block: { type: 'text', text: '' }, delta: { type: 'text_delta', text: 'Done.' } };
  const usage = { input_tokens: tokens, output_tokens: 5 };
  const message = {
    id: `msg_${number}`,
    type: 'message',
    role: 'assistant',
    model: 'scripted',
    content: [],
    usage,
  };
  const events = [
    { type: 'message_start', message },
    ...(uses.length > 0 ? uses : [words]).flatMap(({ content_block, delta }, index) => [
      { type: 'content_block_start', index, content_block },
      { type: 'content_block_delta', index, delta },
      { type: 'content_block_stop', index },
    ]),
    { type: 'message_delta', delta: { stop_reason: uses.length > 0 ? 'tool_use' : 'end_turn' }, usage },
    { type: 'message_stop' },
  ];
  return events;
}
