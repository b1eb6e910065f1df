// A dialog that browses the server's directories, which a web page cannot do by itself.

import { formatCount } from "../lib/format.js";
import { useQuery } from "../lib/hooks.js";
import { html, useState } from "../lib/html.js";
import { openDialog } from "../lib/store.js";
import { Button, Dialog, Field, Icon, Placeholder } from "./basics.js";

/** A path field with a Browse button. */
export function DirectoryField(properties) {
  async function browse() {
    const listing = await openDialog(DirectoryPicker, { initialPath: properties.value });
    if (listing) properties.onValue(listing.path);
  }
  return html`<${Field} ...${properties}>
    <${Button} icon="folder-open" title=${`Browse for: ${properties.label}`} onClick=${browse}
      >Browse…<//
    >
  <//>`;
}

function DirectoryPicker({ initialPath, onClose }) {
  const [path, setPath] = useState(initialPath);
  const query = useQuery("directories", { path });
  const listing = query.data;
  const renderChild = (child) =>
    html`<li>
      <button onClick=${() => setPath(child.path)}><${Icon} name="folder" />${child.name}</button>
    </li>`;
  const renderListing = () => html`
    <div class="row">
      ${listing.roots.map((root) => html`<${Button} kind="small" icon="hard-drive" onClick=${() => setPath(root.path)}>${root.name}<//>`)}
    </div>
    <div class="row nowrap">
      <${Button}
        icon="arrow-up"
        label="Parent directory"
        disabled=${!listing.parent}
        onClick=${() => setPath(listing.parent)}
      />
      <code aria-live="polite">${listing.path}</code>
    </div>
    <ul class="options directories">
      ${listing.children.map(renderChild)}
      ${!listing.children.length && html`<li class="muted">No subdirectories</li>`}
    </ul>
    <div class="row spread">
      <span class="muted"
        >${listing.n_recordings > 0 && `${formatCount(listing.n_recordings, "recording")} here. `}Recordings
        in subdirectories are included.</span
      >
      <${Button} kind="primary" onClick=${() => onClose(listing)}>Choose this directory<//>
    </div>
  `;
  return html`<${Dialog} title="Choose a directory" wide onClose=${onClose}>
    ${listing ? renderListing() : html`<${Placeholder} query=${query} />`}
    ${query.error && html`<${Button} onClick=${() => setPath("")}>Go to the home directory<//>`}
  <//>`;
}
