// The explore screen: recordings, filtered by species, site and day.

import {
  Button,
  EmptyState,
  Field,
  Notice,
  Pager,
  Placeholder,
  Swatch,
  Table,
} from "../components/basics.js";
import {
  formatCount,
  formatDay,
  formatDuration,
  formatNumber,
  formatTime,
  getBaseName,
  toCssPercent,
  toSearchKey,
} from "../lib/format.js";
import { useQuery } from "../lib/hooks.js";
import { html, useState } from "../lib/html.js";
import { formatRoute, navigate } from "../lib/router.js";
import { getResultsVersion, store } from "../lib/store.js";

const PAGE_SIZE = 50;
const MAX_CHIPS = 4;
const MIN_CHART_DAYS = 5;
const MAX_CHART_DAYS = 120;
const ANY = "\0";
const STATUS_TEXTS = { damaged: "Damaged", failed: "Unreadable", pending: "Not analysed yet" };

function LabelList({ labels, filters }) {
  const [text, setText] = useState("");
  const { model, commonNames } = store.labels;
  const isMatch = ([name]) =>
    toSearchKey(`${name} ${commonNames.get(name) ?? ""}`).includes(toSearchKey(text));
  const renderLink = (label, children) =>
    html`<li>
      <a
        href=${formatRoute("explore", { ...filters, label })}
        aria-current=${(filters.label ?? null) === label}
        >${children}</a
      >
    </li>`;
  return html`<nav class="card side" aria-label="Species">
    <input
      type="search"
      aria-label="Search species"
      placeholder="Search species"
      onInput=${({ target }) => setText(target.value)}
    />
    <p class="side-heading">
      <span>${formatCount(labels.length, model ? "species" : "sound type")}</span
      ><span>Recordings</span>
    </p>
    <ul class="side-list">
      ${renderLink(null, html`<span>${model ? "All species" : "All sound types"}</span>`)}
      ${labels.filter(isMatch).map(([name, count]) =>
        renderLink(
          name,
          html`<${Swatch} label=${name} /><span title=${name}
              >${name}<small>${commonNames.get(name)}</small></span
            ><data>${formatNumber(count)}</data>`,
        ),
      )}
    </ul>
  </nav>`;
}

/** A bar for each day with audio. The Day field is its keyboard equivalent. */
function DayChart({ days, selectedDay, onDay }) {
  const maxCount = Math.max(1, ...days.map(([, count]) => count));
  const renderBar = ([day, count]) =>
    html`<div
      class=${day === selectedDay ? "selected" : ""}
      title=${`${formatDay(day)}: ${formatCount(count, "recording")}`}
      onClick=${() => onDay(day === selectedDay ? null : day)}
    >
      <i style=${{ height: toCssPercent(count / maxCount) }} />
    </div>`;
  return html`<div class="day-chart" role="img" aria-label="Recordings on each day with audio">
    <div class=${days.length > MAX_CHART_DAYS ? "bars dense" : "bars"}>${days.map(renderBar)}</div>
    <p class="hint row spread">
      <span>${formatDay(days[0][0])}</span><span>Recordings on each day with audio</span
      ><span>${formatDay(days.at(-1)[0])}</span>
    </p>
  </div>`;
}

function RecordingRow({ recording, label }) {
  const { file, site, start_time, duration_s, status, reason, occurrences } = recording;
  const sorted = occurrences.toSorted((a, b) => (b.label === label) - (a.label === label));
  const renderChip = (occurrence) =>
    html`<li>
      <a
        class="chip"
        href=${formatRoute("recording", { file, label: occurrence.label })}
        title=${formatCount(occurrence.n_syllables, "syllable")}
      >
        <${Swatch} label=${occurrence.label} />${occurrence.label}
        <small>${occurrence.is_verified ? "✓ verified" : occurrence.score?.toFixed(2)}</small>
      </a>
    </li>`;
  const name = getBaseName(file);
  return html`<tr>
    <th scope="row" title=${file}>
      ${duration_s ? html`<a href=${formatRoute("recording", { file, label })}>${name}</a>` : name}
      <small
        >${[site, formatTime(start_time), duration_s && formatDuration(duration_s)].filter(Boolean).join(" · ")}</small
      >
    </th>
    <td class="fill wrap">
      <ul class="chips">
        ${status !== "ok" && html`<li class="badge warning" title=${reason}>${STATUS_TEXTS[status]}</li>`}
        ${sorted.slice(0, MAX_CHIPS).map(renderChip)}
        ${sorted.length > MAX_CHIPS && html`<li class="muted">and ${sorted.length - MAX_CHIPS} more</li>`}
        ${status === "ok" && !sorted.length && html`<li class="muted">None identified</li>`}
      </ul>
    </td>
  </tr>`;
}

export function ExploreScreen({ label, site, day, offset = 0 }) {
  const [text, setText] = useState("");
  const filters = { label, site, day };
  const query = useQuery("explore", { ...filters, text, offset, limit: PAGE_SIZE }, [
    getResultsVersion(),
  ]);
  if (!query.data) return html`<div class="page"><${Placeholder} query=${query} /></div>`;
  const { labels, sites, days, recordings, n_recordings, warning } = query.data;
  const setFilter = (name) => (value) =>
    navigate("explore", { ...filters, [name]: value === ANY ? null : value });
  function search(value) {
    setText(value);
    navigate("explore", filters);
  }
  const siteCounts = new Map([...(site === undefined ? [] : [[site, 0]]), ...sites]);
  const siteOptions = [...siteCounts].map(([name, count]) => [
    name,
    `${name || "No site"} (${formatNumber(count)})`,
  ]);
  const dayOptions = days.map(([name, count]) => [
    name,
    `${formatDay(name)} (${formatNumber(count)})`,
  ]);
  return html`<div class="page full">
    <${Notice} kind="warning" message=${warning} />
    <div class="split">
      <${LabelList} labels=${labels} filters=${filters} />
      <section class="card workspace explore">
        <div class="row spread">
          <h1>
            ${label ?? "All recordings"}<small
              >${formatCount(n_recordings, "recording")}${label && ", strongest first"}</small
            >
          </h1>
          ${label && html`<${Button} icon="list-checks" href=${formatRoute("review", { view: "grid", label })}>Review it<//>`}
        </div>
        <div class="filters">
          <${Field}
            label="Site"
            options=${[[ANY, "All sites"], ...siteOptions]}
            value=${site ?? ANY}
            onValue=${setFilter("site")}
          />
          <${Field}
            label="Day"
            options=${[[ANY, "All days"], ...dayOptions]}
            value=${day ?? ANY}
            disabled=${!days.length}
            onValue=${setFilter("day")}
          />
          <${Field} label="File name" type="search" value=${text} onValue=${search} />
        </div>
        ${days.length >= MIN_CHART_DAYS && html`<${DayChart} days=${days} selectedDay=${day} onDay=${setFilter("day")} />`}
        ${
          n_recordings
            ? html`<${Table}
                key=${JSON.stringify([filters, offset])}
                label="Recordings"
                headings=${["Recording", store.labels.model ? "Species present, with score" : "Sound types"]}
              >
                ${recordings.map((recording) => html`<${RecordingRow} recording=${recording} label=${label} />`)}
              <//>`
            : html`<${EmptyState}
                icon="search"
                title="No recording matches"
                text="Try another species, site or day."
              >
                <${Button} href=${formatRoute("explore")} onClick=${() => setText("")}
                  >Clear the filters<//
                >
              <//>`
        }
        <${Pager}
          offset=${Number(offset)}
          limit=${PAGE_SIZE}
          total=${n_recordings}
          onOffset=${(offset) => navigate("explore", { ...filters, offset })}
        />
      </section>
    </div>
  </div>`;
}
