// The small components from which every screen is built.

import { capitalise, formatNumber } from "../lib/format.js";
import { useTimeout, useUniqueId } from "../lib/hooks.js";
import { html, joinClasses, useLayoutEffect, useRef } from "../lib/html.js";
import { getColour, runExclusive } from "../lib/store.js";

const ICONS_URL = new URL("../vendor/lucide.svg", import.meta.url).href;
// A shorter wait shows no indicator, which would only flicker.
const LOADING_DELAY_MS = 400;
const NOTICE_ICONS = {
  error: "triangle-alert",
  warning: "triangle-alert",
  success: "circle-check",
};

export const Icon = ({ name }) =>
  html`<svg class="icon" aria-hidden="true"><use href=${`${ICONS_URL}#${name}`} /></svg>`;

export const Swatch = ({ label }) =>
  html`<i class="swatch" style=${{ background: getColour(label) }} />`;

/** A button, or a link if it has `href`. `action` runs exclusively; `label` names an icon button. */
export function Button({ kind, icon, shortcut, label, action, children, ...properties }) {
  const Tag = properties.href ? "a" : "button";
  return html`<${Tag}
    type=${Tag === "button" ? "button" : undefined}
    class=${joinClasses("button", kind, !children && "icon-only")}
    aria-label=${label}
    title=${label}
    onClick=${action && (() => runExclusive(action))}
    ...${properties}
  >
    ${shortcut && html`<kbd aria-hidden="true">${shortcut}</kbd>`}
    ${icon && html`<${Icon} name=${icon} />`} ${children && html`<span>${children}</span>`}
  <//>`;
}

export function UploadButton({ accept, multiple, onFiles, children, ...properties }) {
  const input = useRef();
  const handleChange = ({ target }) => {
    const files = [...target.files];
    target.value = "";
    if (files.length) onFiles(files);
  };
  return html`
    <${Button} icon="upload" onClick=${() => input.current.click()} ...${properties}>${children}<//>
    <input
      type="file"
      hidden
      ref=${input}
      accept=${accept}
      multiple=${multiple}
      onChange=${handleChange}
    />
  `;
}

export const FieldError = ({ id, message }) =>
  message && html`<p class="field-error" role="alert" id=${id}>${capitalise(message)}</p>`;

/** A labelled input, textarea or, with `options` as [value, text] pairs, a select. */
export function Field({
  label,
  hint,
  error,
  options,
  multiline,
  onValue,
  children,
  ...properties
}) {
  const id = useUniqueId();
  const Tag = options ? "select" : multiline ? "textarea" : "input";
  return html`<div class="field">
    <label for=${id}>${label}</label>
    <div class="field-row">
      <${Tag}
        id=${id}
        spellcheck=${false}
        aria-invalid=${Boolean(error)}
        aria-describedby=${error || hint ? `${id}-note` : undefined}
        onInput=${({ target }) => onValue(target.value)}
        ...${properties}
      >
        ${options?.map(([value, text]) => html`<option value=${value}>${text}</option>`)}
      <//>
      ${children}
    </div>
    <${FieldError} id=${`${id}-note`} message=${error} />
    ${!error && hint && html`<p class="hint" id=${`${id}-note`}>${hint}</p>`}
  </div>`;
}

export const Checkbox = ({ onValue, children, ...properties }) =>
  html`<label class="checkbox">
    <input type="checkbox" onChange=${({ target }) => onValue(target.checked)} ...${properties} />
    <span>${children}</span>
  </label>`;

export function Notice({ kind = "info", message, children }) {
  if (!message && !children) return null;
  return html`<div class=${`notice ${kind}`} role=${kind === "error" ? "alert" : undefined}>
    <${Icon} name=${NOTICE_ICONS[kind] ?? "info"} />
    ${message && html`<p>${capitalise(message)}</p>`} ${children}
  </div>`;
}

export const EmptyState = ({ icon = "audio-lines", title, text, children }) =>
  html`<div class="empty-state">
    <${Icon} name=${icon} />
    <h2>${title}</h2>
    ${text && html`<p>${text}</p>`} ${children && html`<div class="row">${children}</div>`}
  </div>`;

/** The error of a `useQuery` result without data, or else an indicator that it is loading. */
export function Placeholder({ query, text = "Loading…" }) {
  const isSlow = useTimeout(LOADING_DELAY_MS);
  if (query.error) return html`<${Notice} kind="error" message=${query.error.message} />`;
  return html`<p class="loading" role="status">${isSlow && html`<i class="spinner" />${text}`}</p>`;
}

export const PageHeader = ({ title, text, children }) =>
  html`<div class="page-header">
    <div>
      <h1>${title}</h1>
      ${text && html`<p>${text}</p>`}
    </div>
    ${children && html`<div class="row">${children}</div>`}
  </div>`;

export const Card = ({ title, text, actions, children, ...properties }) =>
  html`<section ...${properties} class=${joinClasses("card", properties.class)}>
    ${
      title &&
      html`<div class="card-header">
        <div>
          <h2>${title}</h2>
          ${text && html`<p>${text}</p>`}
        </div>
        ${actions && html`<div class="row">${actions}</div>`}
      </div>`
    }
    ${children}
  </section>`;

/** A table that scrolls within its card. A heading that starts with "#" is aligned as a number. */
export const Table = ({ label, headings, children }) =>
  html`<div class="table-container" tabindex="0" role="region" aria-label=${label}>
    <table>
      <thead>
        <tr>
          ${headings.map((text) => html`<th scope="col" class=${text[0] === "#" ? "number" : ""}>${text.replace(/^#/, "")}</th>`)}
        </tr>
      </thead>
      <tbody>
        ${children}
      </tbody>
    </table>
  </div>`;

export function Pager({ offset, limit, total, onOffset }) {
  if (total <= limit) return null;
  const end = Math.min(offset + limit, total);
  return html`<div class="pager">
    <span>${formatNumber(offset + 1)}–${formatNumber(end)} of ${formatNumber(total)}</span>
    <${Button}
      kind="quiet"
      icon="chevron-left"
      label="Previous page"
      disabled=${!offset}
      onClick=${() => onOffset(offset - limit)}
    />
    <${Button}
      kind="quiet"
      icon="chevron-right"
      label="Next page"
      disabled=${end === total}
      onClick=${() => onOffset(end)}
    />
  </div>`;
}

/** A modal dialog for `openDialog`. Escape calls `onClose` with no value. */
export function Dialog({ title, wide, onClose, children }) {
  const [ref, id] = [useRef(), useUniqueId()];
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog.showModal();
    dialog.querySelector("input")?.focus();
    return () => dialog.close(); // This restores the focus.
  }, []);
  return html`<dialog
    ref=${ref}
    class=${wide ? "wide" : ""}
    aria-labelledby=${id}
    onCancel=${() => onClose()}
  >
    <div class="card-header">
      <h2 id=${id}>${title}</h2>
      <${Button} kind="quiet" icon="x" label="Close" onClick=${() => onClose()} />
    </div>
    ${children}
  </dialog>`;
}
