import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

export interface Callback {
  url: string;
  state: string;
  /** The query of the browser's first return that carries `state`. */
  answer: Promise<URLSearchParams>;
  close(): void;
}

/** Listens on loopback for the browser to come back from signing in. */
export async function listenForCallback(fixedPort?: number): Promise<Callback> {
  const state = randomUUID();
  const server = createServer();
  const answer = new Promise<URLSearchParams>((resolve) => {
    server.on('request', ({ url = '' }, response) => {
      const query = new URLSearchParams(url.replace(/^[^?]*/, ''));
      const isOurs = url.startsWith('/callback?') && query.get('state') === state;
      response.writeHead(isOurs ? 200 : 400, {
        'content-type': 'text/plain; charset=utf-8',
        connection: 'close',
      });
      if (isOurs) response.end('You can close this tab and go back to Berth.', () => resolve(query));
      else response.end('This is not the sign-in that Berth is waiting for.');
    });
  });
  await once(server.listen(fixedPort ?? 0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  return {
    // A fixed port belongs to an address registered for other clients, which write it with `localhost`.
    url: `http://${fixedPort ? 'localhost' : '127.0.0.1'}:${port}/callback`,
    state,
    answer,
    close: () => server.close().closeAllConnections(),
  };
}
