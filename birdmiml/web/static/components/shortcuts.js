// The dialog that lists the keyboard shortcuts.

import { html } from "../lib/html.js";
import { Dialog } from "./basics.js";

const SHORTCUTS = {
  Verdicts: [
    ["Y N U", "Right, wrong, unsure"],
    ["O", "Another species, by name"],
    ["1 2 3", "One of the suggestions"],
    ["X", "Not a bird: rain, an insect, an engine"],
    ["Enter", "In a grid, pass every tile with no verdict"],
    ["Z", "Undo"],
    ["Shift+Z", "Redo"],
    ["S", "Select the whole song, or one syllable"],
  ],
  Sound: [
    ["Space", "Play the selection, or stop"],
    ["P", "Play everything in view"],
    ["F", "Filter out other pitches"],
    ["A", "Play each new item automatically"],
  ],
  Navigation: [
    ["← →", "Previous and next item, or pan a recording"],
    ["↑ ↓", "Previous and next syllable"],
    ["+ -", "Zoom in and out"],
    ["[ ]", "Previous and next species, in Review"],
    ["J", "Jump to the species’ next song in a recording"],
    ["M", "Find more like this"],
    ["B", "Box a missed call"],
  ],
};

export const ShortcutsDialog = ({ onClose }) =>
  html`<${Dialog} title="Keyboard shortcuts" wide onClose=${onClose}>
    <div class="shortcuts">
      ${Object.entries(SHORTCUTS).map(
        ([title, rows]) =>
          html`<section>
            <h3>${title}</h3>
            <dl>
              ${rows.map(
                ([keys, text]) =>
                  html`<dt>${keys.split(" ").map((key) => html`<kbd>${key}</kbd>`)}</dt>
                    <dd>${text}</dd>`,
              )}
            </dl>
          </section>`,
      )}
    </div>
  <//>`;
