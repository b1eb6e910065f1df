// The Recordings tab, and the timeline lane that it shares with a recording's own view.
const ROWS_PER_BATCH = 100;
const MAX_NAMES_PER_ROW = 6;
const LANE_WIDTH = 1000;
const MIN_MARK_WIDTH = 3;

const describeRecording = (recording) =>
  joinTexts(recording.site, recording.startTime, recording.duration && formatDuration(recording.duration));

function getRecordingRoute(recording, label, seconds) {
  const parameters = { file: recording.file, ...(label && { species: label.name }) };
  return formatRoute("recording", seconds == null ? parameters : { ...parameters, t: seconds.toFixed(2) });
}

/** Return a link that draws each of the label's songs, and leads to the one nearest a click. */
function createLane(recording, label, selectedMark) {
  const marks = getLabelMarks(recording, label);
  const drawMarks = (someMarks) => someMarks.map((mark) => {
    const width = Math.max((LANE_WIDTH * (mark.end - mark.start)) / recording.duration, MIN_MARK_WIDTH);
    const x = Math.min((LANE_WIDTH * mark.start) / recording.duration, LANE_WIDTH - width);
    return `M${x} 0h${width}v1h${-width}z`;
  }).join("");
  const svg = createElement("svg", { viewBox: `0 0 ${LANE_WIDTH} 1`, preserveAspectRatio: "none" },
    createElement("path", { class: "unverified-bar", d: drawMarks(marks.filter((mark) => !mark.nVerified)) }),
    createElement("path", { class: "verified-bar", d: drawMarks(marks.filter((mark) => mark.nVerified)) }),
    createElement("path", { class: "selected-mark", d: drawMarks(marks.filter((mark) => mark === selectedMark)) }));
  const lane = createElement("a", { class: "lane", href: getRecordingRoute(recording, label), "aria-label": `Songs of ${label.name}` }, svg);
  lane.onclick = (event) => {
    if (!event.detail) return; // From the keyboard, the link leads to the best song.
    const bounds = lane.getBoundingClientRect();
    const seconds = ((event.clientX - bounds.left) / bounds.width) * recording.duration;
    lane.href = getRecordingRoute(recording, label, getMidpoint(findNearestMark(marks, seconds)));
  };
  return lane;
}

function findNearestMark(marks, seconds) {
  const getDistance = (mark) => Math.max(mark.start - seconds, seconds - mark.end, 0);
  return marks.reduce((nearest, mark) => (getDistance(mark) < getDistance(nearest) ? mark : nearest), marks[0]);
}

function createRecordingRow(recording, label) {
  const hasLabel = label && [...recording.present, ...recording.doubtful].includes(label.index);
  const omittedCount = recording.present.length - MAX_NAMES_PER_ROW;
  const names = hasLabel ? createLane(recording, label) : [
    recording.present.slice(0, MAX_NAMES_PER_ROW).map((index) => createLabelName(labels[index])),
    omittedCount > 0 && createElement("small", {}, `and ${omittedCount} more`),
    !recording.present.length && !recording.problem && createElement("small", {}, "Nothing found"),
  ];
  return createElement("li", {},
    createElement("div", {},
      createElement("a", { class: "file", href: getRecordingRoute(recording, hasLabel && label) }, createElement("bdi", {}, recording.file)),
      createElement("small", {}, describeRecording(recording))),
    createElement("div", { class: "names" }, names,
      hasLabel && recording.doubtful.includes(label.index) && createBadge("", "too little evidence"),
      recording.unlisted.length && createBadge("warning", `Not on the list: ${recording.unlisted.map(([name]) => name).join(", ")}`),
      recording.problem && createBadge("error", `${recording.problem}: ${recording.reason}`)));
}

/** Return a list of `someRecordings` that grows in batches. Its length survives in the history. */
function createRecordingList(someRecordings, label) {
  const list = createElement("ul", { class: "recordings" });
  const button = createElement("button", { type: "button" });
  const showRows = (rowCount) => {
    list.append(...someRecordings.slice(list.children.length, rowCount).map((recording) => createRecordingRow(recording, label)));
    button.hidden = rowCount >= someRecordings.length;
    button.textContent = `Show more (${formatInteger(someRecordings.length - rowCount)} left)`;
  };
  button.onclick = () => {
    saveViewState({ rowCount: list.children.length + 5 * ROWS_PER_BATCH });
    showRows(history.state.rowCount);
  };
  showRows(history.state?.rowCount ?? ROWS_PER_BATCH);
  return [list, button];
}

function renderRecordingList(parameters, matches) {
  const { species, site, date, only } = parameters;
  const label = labelsByName.get(species);
  const filters = [
    label && [label.name, (recording) => recording.present.includes(label.index) || (date && recording.doubtful.includes(label.index))],
    site !== undefined && [site || "No site", (recording) => recording.site === site],
    date && [date, (recording) => recording.dates.includes(date)],
    only === "problems" && ["Damaged or failed", (recording) => ["damaged", "failed"].includes(recording.problem)],
    only === "conflicts" && ["Not on the list", (recording) => recording.unlisted.length],
  ].filter(Boolean);
  const selected = matches.recordings.filter((recording) => filters.every(([, accepts]) => accepts(recording)));
  const isSearchForOneLabel = matches.labels.size === 1 && labels.length > 1;
  query("#recording-list").replaceChildren(createElement("div", { class: "card" },
    createElement("div", { class: "toolbar" },
      createElement("h2", {}, formatCount(selected.length, "recording")),
      filters.map(([text]) => createBadge("", text)),
      filters.length && createElement("a", { href: "#recordings" }, "Show all")),
    createRecordingList(selected, label ?? (isSearchForOneLabel && [...matches.labels][0]))));
}
