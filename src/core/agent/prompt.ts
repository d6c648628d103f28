import type { Image } from '../tools/tool.ts';

/** Such as a file's content, a selection or problems. The model reads the text; the chat shows the label. */
export interface Attachment {
  label: string;
  text: string;
}

export interface Prompt {
  text: string;
  images?: Image[];
  attachments?: Attachment[];
}

/** A prompt's words as the model reads them: what is attached, then what was typed. */
export function promptText({ text, attachments = [] }: Prompt): string {
  const blocks = attachments.map(
    (attachment) =>
      `<attachment label=${JSON.stringify(attachment.label)}>\n${attachment.text}\n</attachment>`,
  );
  return [...blocks, text].filter(Boolean).join('\n\n');
}
