import hljs from 'highlight.js/lib/core';
import bash from 'highlight.js/lib/languages/bash';
import cpp from 'highlight.js/lib/languages/cpp';
import csharp from 'highlight.js/lib/languages/csharp';
import css from 'highlight.js/lib/languages/css';
import diff from 'highlight.js/lib/languages/diff';
import go from 'highlight.js/lib/languages/go';
import ini from 'highlight.js/lib/languages/ini';
import java from 'highlight.js/lib/languages/java';
import json from 'highlight.js/lib/languages/json';
import kotlin from 'highlight.js/lib/languages/kotlin';
import php from 'highlight.js/lib/languages/php';
import python from 'highlight.js/lib/languages/python';
import ruby from 'highlight.js/lib/languages/ruby';
import rust from 'highlight.js/lib/languages/rust';
import sql from 'highlight.js/lib/languages/sql';
import typescript from 'highlight.js/lib/languages/typescript';
import xml from 'highlight.js/lib/languages/xml';
import yaml from 'highlight.js/lib/languages/yaml';
import type { ComponentChildren } from 'preact';

const PROGRAMS = { bash, cpp, csharp, go, java, kotlin, php, python, ruby, rust, sql, typescript };
for (const [name, grammar] of Object.entries({ ...PROGRAMS, css, diff, ini, json, xml, yaml }))
  hljs.registerLanguage(name, grammar);
hljs.registerAliases(['javascript', 'js', 'jsx', 'mjs', 'cjs'], { languageName: 'typescript' });
hljs.registerAliases('c', { languageName: 'cpp' });
hljs.registerAliases('shell', { languageName: 'bash' });

/** A block is coloured anew with each token, and some grammars are slower than linear. */
const MAX_CHARACTERS = 10_000;
const PIECE = /<span class="([^"]*)">|<\/span>|([^<]+)/g;
const ESCAPES = new Map(Object.entries({ amp: '&', lt: '<', gt: '>', quot: '"', '#x27': "'" }));

/** The library writes HTML, which is read back here as text and class names and never given to the browser. */
export function highlight(code: string, language: string): ComponentChildren {
  if (code.length > MAX_CHARACTERS || !hljs.getLanguage(language)) return code;
  const scopes: string[] = [];
  return [...hljs.highlight(code, { language }).value.matchAll(PIECE)].flatMap(([, scope, escaped]) => {
    if (escaped === undefined) {
      if (scope === undefined) scopes.pop();
      else scopes.push(scope);
      return [];
    }
    const text = escaped.replace(/&([#\w]+);/g, (written, name: string) => ESCAPES.get(name) ?? written);
    return scopes.length > 0 ? <span class={scopes.at(-1)}>{text}</span> : text;
  });
}
