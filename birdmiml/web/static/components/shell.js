// The parts of the page around every screen: the top bar, banners and the toast.

import { postJson, refreshState } from "../lib/api.js";
import { formatPercent } from "../lib/format.js";
import { useSubmission } from "../lib/hooks.js";
import { html, joinClasses, useEffect, useState } from "../lib/html.js";
import { formatRoute } from "../lib/router.js";
import { isJobRunning, openDialog, store, updateStore } from "../lib/store.js";
import { Button, Dialog, Icon, Notice } from "./basics.js";
import { DirectoryField } from "./directory-picker.js";
import { JOB_KINDS } from "./job-panel.js";
import { ShortcutsDialog } from "./shortcuts.js";

const LOGO_URL = new URL("../logo.svg", import.meta.url).href;
const TABS = ["Survey", "Lists", "Run", "Explore", "Review", "Export"];
const TOAST_DURATION_MS = 3000;
const ACTION_TOAST_DURATION_MS = 10_000;

export const showShortcuts = () => void openDialog(ShortcutsDialog);

function QuitDialog({ onClose }) {
  async function quit() {
    await postJson("quit");
    onClose();
    updateStore({ hasQuit: true });
  }
  return html`<${Dialog} title="Quit birdmiml?" onClose=${onClose}>
    <p>
      Your lists and verdicts are saved.
      ${isJobRunning() && " The running job will finish in the background."}
    </p>
    <div class="row end">
      <${Button} onClick=${() => onClose()}>Cancel<//>
      <${Button} kind="primary" action=${quit}>Quit<//>
    </div>
  <//>`;
}

export function TopBar({ currentTab }) {
  const { survey, job } = store;
  const renderTab = (title) =>
    html`<a
      href=${formatRoute(title.toLowerCase())}
      aria-current=${title.toLowerCase() === currentTab && "page"}
      >${title}</a
    >`;
  return html`<header class="top-bar">
    <a class="brand" href=${formatRoute("start")} title="Open another survey">
      <img src=${LOGO_URL} alt="" />
      <b>birdmiml</b>
      ${survey && html`<span>${survey.name}</span>`}
    </a>
    ${survey && html`<nav aria-label="Screens">${TABS.map(renderTab)}</nav>`}
    <div class="top-bar-actions">
      ${
        isJobRunning() &&
        html`<a
          class="job-indicator"
          href=${formatRoute(JOB_KINDS[job.kind].screen)}
          title=${job.stage}
        >
          <i class="spinner" /><span>${job.stage}</span
          >${job.fraction > 0 && formatPercent(job.fraction)}
        </a>`
      }
      <${Button} icon="keyboard" label="Keyboard shortcuts" onClick=${showShortcuts} />
      <${Button} icon="power" label="Quit" onClick=${() => openDialog(QuitDialog)} />
    </div>
  </header>`;
}

function MovedAudioForm() {
  const [path, setPath] = useState("");
  const { handleSubmit, error } = useSubmission();
  async function saveDirectory() {
    await postJson("audio-directory", { path });
    await refreshState();
  }
  return html`<${Notice} kind="warning">
    <form onSubmit=${handleSubmit(saveDirectory)}>
      <${DirectoryField}
        label=${`The audio is no longer in ${store.survey.audio_directory}. Connect its disk, or say where it is now.`}
        value=${path}
        onValue=${setPath}
        error=${error?.message}
      />
      <${Button} kind="primary" type="submit">Use this directory<//>
    </form>
  <//>`;
}

export function Banners({ screen }) {
  const { survey, connectionError } = store;
  const isUndecided = survey?.has_comparison && !isJobRunning() && screen !== "retrain";
  return html`<aside class="banners" aria-label="Notices">
    <${Notice} kind="error" message=${connectionError} />
    ${screen !== "start" && survey?.is_audio_missing && html`<${MovedAudioForm} />`}
    ${
      screen !== "start" &&
      isUndecided &&
      html`<${Notice}
        message="These results come from a retrained model that you have not yet accepted."
      >
        <a href=${formatRoute("retrain")}>Compare and decide</a>
      <//>`
    }
  </aside>`;
}

export function Toast() {
  const { toast } = store;
  const dismiss = () => updateStore({ toast: null });
  useEffect(() => {
    if (!toast || toast.isError) return;
    const timer = setTimeout(dismiss, toast.action ? ACTION_TOAST_DURATION_MS : TOAST_DURATION_MS);
    return () => clearTimeout(timer);
  }, [toast]);
  return html`<div class="toast-region" role="status">
    ${
      toast &&
      html`<div class=${joinClasses("toast", toast.isError && "error")}>
        <${Icon} name=${toast.isError ? "triangle-alert" : "check"} />
        <span>${toast.text}</span>
        ${toast.action && html`<button onClick=${toast.action.run}>${toast.action.text}</button>`}
        ${toast.isError && html`<button onClick=${dismiss}>Dismiss</button>`}
      </div>`
    }
  </div>`;
}
