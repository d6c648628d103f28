// The platforms for which there is a VSIX, and how to tell which of them a program is for.

export interface Platform {
  os: string;
  cpu: string;
}

/** By VS Code's name, with Node's. The 64-bit Linux programs are statically linked, so they also serve Alpine. */
export const TARGETS: Record<string, Platform> = {
  'linux-x64': { os: 'linux', cpu: 'x64' },
  'linux-arm64': { os: 'linux', cpu: 'arm64' },
  'linux-armhf': { os: 'linux', cpu: 'arm' },
  'alpine-x64': { os: 'linux', cpu: 'x64' },
  'alpine-arm64': { os: 'linux', cpu: 'arm64' },
  'darwin-x64': { os: 'darwin', cpu: 'x64' },
  'darwin-arm64': { os: 'darwin', cpu: 'arm64' },
  'win32-x64': { os: 'win32', cpu: 'x64' },
  'win32-arm64': { os: 'win32', cpu: 'arm64' },
};

export const THIS_TARGET = `${process.platform}-${process.arch === 'arm' ? 'armhf' : process.arch}`;

const ELF_MACHINES: Record<number, string> = { 0x3e: 'x64', 0xb7: 'arm64', 0x28: 'arm' };
const MACH_O_CPUS: Record<number, string> = { 0x01000007: 'x64', 0x0100000c: 'arm64' };
const PE_MACHINES: Record<number, string> = { 0x8664: 'x64', 0xaa64: 'arm64' };

/** What a file's header says that it runs on, or `undefined` if it is no native program. */
export function platformOf(file: Buffer): Platform | undefined {
  const found = (os: string, cpu = 'unknown'): Platform => ({ os, cpu });
  const magic = file.toString('latin1', 0, 4);
  if (magic === '\x7fELF') return found('linux', ELF_MACHINES[file.readUInt16LE(18)]);
  if (magic === '\xcf\xfa\xed\xfe') return found('darwin', MACH_O_CPUS[file.readUInt32LE(4)]);
  if (magic.startsWith('MZ'))
    return found('win32', PE_MACHINES[file.readUInt16LE(file.readUInt32LE(0x3c) + 4)]);
  return undefined;
}

export function runsOn(file: Buffer, { os, cpu }: Platform): boolean {
  const found = platformOf(file);
  return found?.os === os && found.cpu === cpu;
}
