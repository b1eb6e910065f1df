// The dialog for selecting a species or entering a new one.

import { clamp, toSearchKey } from "../lib/format.js";
import { html, useLayoutEffect, useState } from "../lib/html.js";
import { openDialog, store } from "../lib/store.js";
import { Dialog } from "./basics.js";

const MAX_OPTIONS = 100;
const NO_SELECTION = -1;

/** Resolves to the selected name, or to null if the dialog is cancelled. */
export const pickSpecies = (species = store.labels.species) =>
  openDialog(SpeciesPicker, { species });

function SpeciesPicker({ species, onClose }) {
  const [text, setText] = useState("");
  const [selectedIndex, setSelectedIndex] = useState(NO_SELECTION);
  const { commonNames } = store.labels;
  const [rawName, searchKey] = [text.trim(), toSearchKey(text)];
  const getKeys = (name) => [name, commonNames.get(name) ?? name].map(toSearchKey);
  const matches = species.filter((name) => getKeys(name).some((key) => key.includes(searchKey)));
  const exactMatches = matches.filter((name) => getKeys(name).includes(searchKey));
  const knownNames = [...new Set([...exactMatches, ...matches])].slice(0, MAX_OPTIONS);
  const names = rawName && !exactMatches.length ? [...knownNames, rawName] : knownNames;

  useLayoutEffect(() => {
    document.getElementById(`option-${selectedIndex}`)?.scrollIntoView({ block: "nearest" });
  });

  function handleInput({ target }) {
    setText(target.value);
    setSelectedIndex(target.value.trim() ? 0 : NO_SELECTION);
  }

  function handleKeyDown(event) {
    const offset = { ArrowUp: -1, ArrowDown: 1, Enter: 0 }[event.key];
    if (offset === undefined || event.isComposing) return;
    event.preventDefault();
    event.stopPropagation();
    if (offset) setSelectedIndex(clamp(selectedIndex + offset, 0, names.length - 1));
    else if (names[selectedIndex]) onClose(names[selectedIndex]);
  }

  const renderOption = (name, index) =>
    html`<li
      id=${`option-${index}`}
      role="option"
      aria-selected=${index === selectedIndex}
      onClick=${() => onClose(name)}
    >
      ${name}<small>${index === knownNames.length ? "new species" : commonNames.get(name)}</small>
    </li>`;

  return html`<${Dialog} title="Which species is it?" onClose=${onClose}>
    <input
      role="combobox"
      aria-label="Species name"
      aria-expanded="true"
      aria-controls="species-options"
      aria-activedescendant=${names[selectedIndex] && `option-${selectedIndex}`}
      placeholder="Type any part of its name, or a new one"
      autocomplete="off"
      spellcheck=${false}
      maxlength="120"
      onInput=${handleInput}
      onKeyDown=${handleKeyDown}
    />
    <ul id="species-options" class="options" role="listbox" aria-label="Species">
      ${names.map(renderOption)}
    </ul>
    <p class="hint">
      <kbd>↑</kbd> <kbd>↓</kbd> choose · <kbd>Enter</kbd> save · <kbd>Esc</kbd> cancel
    </p>
  <//>`;
}
