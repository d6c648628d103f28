export type LogLevel = 'trace' | 'debug' | 'info' | 'warn' | 'error';

/** `source` is an extension's name, or absent for Berth's own lines. The frontend makes `message` printable. */
export type Log = (level: LogLevel, message: string, source?: string) => void;
