// The program that an MCP client starts. It joins its stdio to a bridge's socket, and knows nothing of MCP.
import { connect } from 'node:net';

const { BERTH_BRIDGE_SOCKET: path = '', BERTH_BRIDGE_SECRET: secret = '' } = process.env;

const socket = connect({ path });
socket.write(secret);
process.stdin.pipe(socket).pipe(process.stdout);

socket.on('error', (error) => {
  process.stderr.write(`Berth cannot be reached: ${error.message}\n`);
  process.exitCode = 1;
});
socket.on('close', () => process.stdin.destroy());
process.stdout.on('error', () => socket.destroy());
