// The bar under a recording's spectrogram, for the selected syllables or for a box being drawn.

import { Button, Field, Swatch } from "../components/basics.js";
import { pickSpecies } from "../components/species-picker.js";
import { formatCount, formatOffset } from "../lib/format.js";
import { useKeys } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { store } from "../lib/store.js";
import { UNKNOWN, formatVerdict, getVerdictClass, saveVerdicts } from "../lib/verdicts.js";
import { showSimilarSongs } from "./similar.js";

const SOURCE_TEXTS = {
  lists: "from the lists",
  network: "from BirdNET",
  both: "from the lists and BirdNET",
};
const BOX_FIELDS = {
  start_s: "Start (s)",
  end_s: "End (s)",
  low_hz: "Low (Hz)",
  high_hz: "High (Hz)",
};

export function SelectionBar({ focus, selection, onToggleSong }) {
  const { name, label, score, verdict, source } = focus;
  const isSpecies = Boolean(store.labels.model) || focus.is_verified;
  // An unnamed syllable offers its most probable species.
  const species = isSpecies && [name, label].find((candidate) => candidate !== UNKNOWN);
  const submit = (answer, answerSpecies) =>
    answerSpecies && saveVerdicts(answer, answerSpecies, selection);
  const actions = {
    y: () => submit("right", species),
    n: () => submit("wrong", species),
    o: async () => submit("other", await pickSpecies()),
    x: () => submit("other", UNKNOWN),
    m: () => showSimilarSongs(selection),
    s: onToggleSong,
  };
  useKeys(actions);
  const details = [
    formatOffset(focus.start_s, 1),
    `${(focus.low_hz / 1000).toFixed(1)}–${(focus.high_hz / 1000).toFixed(1)} kHz`,
    store.labels.model &&
      label !== UNKNOWN &&
      `${label === name ? "score" : `${label} scores`} ${score.toFixed(2)}`,
    SOURCE_TEXTS[source],
  ];
  return html`<div class="selection-bar">
    <div class="grow">
      <h2>
        <${Swatch} label=${name} />${name === UNKNOWN ? "Not named" : name}
        ${verdict && html`<span class=${`badge ${getVerdictClass(verdict, label)}`}>Your verdict: ${formatVerdict(verdict)}</span>`}
      </h2>
      <p class="muted">
        ${details.filter(Boolean).join(" · ")}${" · "}
        <button
          class="link"
          title="Select the whole song, or one syllable (S)"
          onClick=${onToggleSong}
        >
          ${formatCount(selection.length, "syllable")} selected
        </button>
      </p>
    </div>
    <div class="row">
      ${species && html`<${Button} kind="right" shortcut="Y" action=${actions.y}>${name === UNKNOWN ? `It is ${species}` : "Right"}<//>`}
      ${species && name !== UNKNOWN && html`<${Button} kind="wrong" shortcut="N" action=${actions.n}>Wrong<//>`}
      <${Button} kind="other" shortcut="O" action=${actions.o}>Name…<//>
      <${Button} shortcut="X" action=${actions.x}>Not a bird<//>
      <${Button} shortcut="M" action=${actions.m}>Find more like this<//>
    </div>
  </div>`;
}

/** The fields are the keyboard's way of drawing `box`. */
export function BoxBar({ recording, box, onBox, onDone }) {
  const { file, version } = recording;
  const isValid =
    box.start_s >= 0 && box.start_s < box.end_s && box.low_hz >= 0 && box.low_hz < box.high_hz;
  async function nameBox() {
    const species = isValid && (await pickSpecies());
    if (!species) return;
    await saveVerdicts("other", species, [{ ...box, file, version, label: UNKNOWN, score: 0 }]);
    onDone();
  }
  useKeys({ o: nameBox, Enter: nameBox, Escape: onDone });
  const renderField = ([key, label]) => {
    const isTime = key.endsWith("_s");
    const setValue = ({ target }) => onBox({ ...box, [key]: Number(target.value) });
    return html`<${Field}
      label=${label}
      type="number"
      min="0"
      step=${isTime ? 0.01 : 1}
      value=${box[key].toFixed(isTime ? 2 : 0)}
      onValue=${() => {}}
      onChange=${setValue}
    />`;
  };
  return html`<div class="selection-bar box-bar">
    <div class="grow">
      <h2>Box a missed call</h2>
      <p class=${isValid ? "muted" : "field-error"}>
        ${isValid ? "Drag around it, then name it." : "Start must be before end, and low below high."}
      </p>
    </div>
    <div class="row">${Object.entries(BOX_FIELDS).map(renderField)}</div>
    <div class="row">
      <${Button} kind="primary" shortcut="O" disabled=${!isValid} action=${nameBox}>Name…<//>
      <${Button} shortcut="Esc" onClick=${onDone}>Cancel<//>
    </div>
  </div>`;
}
