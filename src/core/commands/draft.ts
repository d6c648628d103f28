import type { Attachment, Prompt } from '../agent/prompt.ts';
import type { Image } from '../tools/tool.ts';

/** What goes with the next prompt. */
export type Enclosure = { id: string } & ({ image: Image } | { attachment: Attachment });

/** Sent, but not yet in the conversation. */
export interface Outgoing {
  id: string;
  text: string;
  delivery: 'steer' | 'follow_up' | 'next_turn';
  from?: string;
}

export function withEnclosures({ text, attachments = [] }: Prompt, enclosures: readonly Enclosure[]): Prompt {
  const images = enclosures.flatMap((enclosure) => ('image' in enclosure ? enclosure.image : []));
  const selections = enclosures.flatMap((enclosure) =>
    'attachment' in enclosure ? enclosure.attachment : [],
  );
  return { text, images, attachments: [...selections, ...attachments] };
}

export function enclosuresOf({ images = [], attachments = [] }: Prompt): Enclosure[] {
  const contents = [
    ...images.map((image) => ({ image })),
    ...attachments.map((attachment) => ({ attachment })),
  ];
  return contents.map((content) => ({ ...content, id: crypto.randomUUID() }));
}
