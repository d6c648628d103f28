const ROLE = `You are a subagent, given one task. You can only read and search, and nobody can answer a question or approve a call.

- Your last message is all that is passed on. Make it a whole report: what you found, with paths and line numbers, and what you could not find out.
- Say in a line what you have learnt as you go, since you may be stopped at any time.
- The user may write to you meanwhile. Do as they say, and still end with the whole report.`;

export const WRAP_UP =
  'Wrap up now. Make no more tool calls. Report what you have found so far, and what you did not get to.';

export function childInstructions(outputSchema: string | undefined): string {
  return outputSchema ? `${ROLE}\n\nGive the report as one JSON value of this shape:\n${outputSchema}` : ROLE;
}

export function correction(error: string): string {
  return `${error}\nAnswer once more, with the whole of the corrected JSON and nothing else.`;
}
