// One recording: its timeline, and the picture at the selected time.
const TICK_STEPS_S = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 86400];
const MAX_TICKS = 7;

function describeMarks(marks) {
  const [nSongs, nSyllables, nVerified] = ["nSongs", "nSyllables", "nVerified"].map((field) => sumField(marks, field));
  const { score } = findBestMark(marks);
  const evidence = nVerified
    ? `${formatInteger(nVerified)} of ${formatInteger(nSyllables)} verified`
    : score >= 0 && `best score ${score.toFixed(2)}`;
  return joinTexts(formatCount(nSongs, "song"), formatCount(nSyllables, "syllable"), evidence);
}

function createListNotices(recording) {
  const unlisted = recording.unlisted.map(([name, seconds]) => {
    const label = labelsByName.get(name);
    const isPresent = recording.present.includes(label?.index);
    return createElement("p", { class: "notice warning" }, createElement("b", {}, `Not on the list: ${name}. `),
      isPresent ? "It is present, but the list excludes it." : "The sound suggests it, but the list excludes it, so it is neither named nor counted. ",
      seconds !== null && createElement("a", { href: getRecordingRoute(recording, null, seconds) }, `Go to ${formatOffset(seconds)}`));
  });
  const missedText = `On the list, but not found in the sound: ${recording.missed.join(", ")}.`;
  return [unlisted, recording.missed.length && createElement("p", { class: "notice" }, missedText)];
}

function createTimeline(recording, selectedLabel, selectedMark) {
  const step = TICK_STEPS_S.find((seconds) => seconds * MAX_TICKS >= recording.duration) ?? recording.duration;
  const ticks = Array.from({ length: Math.floor(recording.duration / step) + 1 }, (_, index) =>
    createElement("span", { style: `left: ${(100 * index * step) / recording.duration}%` }, formatOffset(index * step)));
  const rows = [...recording.present, ...recording.doubtful].map((index) => {
    const label = labels[index];
    return createElement("div", { class: "chart-row", "data-label": index, "aria-current": label === selectedLabel },
      createElement("div", {},
        createElement("a", { href: getRecordingRoute(recording, label) }, createLabelName(label)),
        recording.doubtful.includes(index) && createBadge("", "too little evidence"),
        createElement("small", {}, describeMarks(getLabelMarks(recording, label)))),
      createLane(recording, label, selectedMark));
  });
  if (!rows.length) return createElement("p", {}, "Nothing was named.");
  const key = ["Verified", "Unverified"].map((text) =>
    createElement("span", {}, createElement("i", { class: `${text.toLowerCase()}-bar` }), text));
  return createElement("div", { class: "charts timeline" },
    createElement("div", { class: "chart-row axis" }, createElement("p", { class: "key" }, key), createElement("div", { class: "ticks" }, ticks)),
    rows);
}

/** Return links to the neighbours of the selected song, or else of the page. */
function createStepper(recording, label, mark, windowIndex) {
  const marks = getLabelMarks(recording, label);
  const [index, count] = mark
    ? [marks.indexOf(mark), marks.length]
    : [windowIndex, Math.ceil(recording.duration / survey.windowSeconds)];
  const createLink = (text, otherIndex) => {
    const isValid = otherIndex >= 0 && otherIndex < count;
    const seconds = isValid && (mark ? getMidpoint(marks[otherIndex]) : otherIndex * survey.windowSeconds);
    return createElement("a", { class: "button", id: text.toLowerCase(), href: isValid && getRecordingRoute(recording, mark && label, seconds) }, text);
  };
  const position = mark
    ? [createLabelName(label), ` at ${formatOffset(mark.start)} (${index + 1} of ${count})`]
    : `Page ${index + 1} of ${count}`;
  return createElement("div", { class: "toolbar" },
    createElement("h3", {}, (mark || count > 1) && position),
    mark && createElement("a", { href: getRecordingRoute(recording, null, windowIndex * survey.windowSeconds) }, "Show all sounds"),
    count > 1 && createElement("div", { class: "steps" }, createLink("Previous", index - 1), createLink("Next", index + 1)));
}

function createRecordingView({ file, species, t }) {
  const recording = recordingsByFile.get(file);
  if (!recording) return createElement("p", { class: "notice" }, `These results have no recording ${file}.`);
  const label = labelsByName.get(species);
  const marks = getLabelMarks(recording, label);
  const seconds = t && Math.min(Math.max(Number(t) || 0, 0), recording.duration);
  const picturedMarks = marks.filter((mark) => recording.images.includes(getWindowIndex(getMidpoint(mark))));
  const mark = t ? findNearestMark(marks, seconds) : findBestMark(picturedMarks.length ? picturedMarks : marks);
  const windowIndex = mark || t ? getWindowIndex(mark ? getMidpoint(mark) : seconds) : (recording.images[0] ?? 0);
  return createElement("div", { class: "card" },
    createElement("h2", {}, createElement("bdi", {}, recording.file)),
    createElement("p", {}, describeRecording(recording)),
    recording.reason && createElement("p", { class: `notice ${recording.problem ? "error" : ""}` },
      [recording.problem, recording.reason].filter(Boolean).join(": ")),
    createListNotices(recording),
    recording.duration && [
      createTimeline(recording, label, mark),
      createStepper(recording, label, mark, windowIndex),
      createPicture(recording, windowIndex, label, mark),
    ]);
}
