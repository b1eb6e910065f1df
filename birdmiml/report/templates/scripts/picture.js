// A page's picture, with one label highlighted, and its sound.
const HIGHLIGHT_MARGIN_PX = 7;
const PLAYBACK_LEAD_S = 0.3;
let activeAudio;

const getWindowIndex = (seconds) => Math.floor(seconds / survey.windowSeconds);

/** Return a figure of one page. `selectedMark`, if given, is outlined more strongly and plays first. */
function createPicture(recording, windowIndex, label, selectedMark) {
  const start = windowIndex * survey.windowSeconds;
  const duration = Math.min(Math.max(recording.duration, survey.minPageSeconds), survey.windowSeconds);
  const page = { recording, start, duration };
  const stem = `${encodePath(recording.stem ?? "")}_${String(start).padStart(5, "0")}s`;
  const marks = getLabelMarks(recording, label).filter((mark) => mark.end > start && mark.start < start + duration);
  const cueTime = Math.max(start, (selectedMark?.start ?? start) - PLAYBACK_LEAD_S);
  const player = createPlayer(page, recording.clips.includes(windowIndex) && `clips/${stem}.flac`, cueTime);
  const spanText = `${formatOffset(start)} to ${formatOffset(Math.min(start + duration, recording.duration))}`;
  if (!recording.images.includes(windowIndex)) {
    const notice = createElement("p", { class: "notice" }, `There is no picture of ${spanText}. `,
      createElement("code", {}, "birdmiml review"), " shows any part of a recording.");
    return createElement("figure", {}, notice, createElement("figcaption", {}, player?.audio));
  }
  const { width, height, plot } = survey.page;
  const imageUrl = `images/${stem}.png`;
  const playhead = createElement("rect", { class: "playhead", y: plot.top, width: 2, height: plot.height, x: -9 });
  const overlay = createElement("svg", { class: "highlight", viewBox: `0 0 ${width} ${height}`, "aria-hidden": true },
    marks.length && createHighlights(page, marks, selectedMark), playhead);
  const alt = `Spectrogram of ${recording.file}, ${spanText}${marks.length ? `, with ${label.name} highlighted` : ""}`;
  const frame = createElement("div", { class: "page-image" }, createElement("img", { src: imageUrl, width, height, alt, loading: "lazy" }), overlay);
  if (player) connectPlayer(page, player, frame, playhead);
  const caption = createElement("figcaption", {}, player?.audio,
    player && createElement("small", {}, "Click the picture to listen from there."),
    createElement("a", { href: imageUrl }, "Full size"));
  const scroller = createElement("div", { class: "page-scroller" }, frame);
  const focusX = marks.length ? timeToX(page, getMidpoint(selectedMark ?? findBestMark(marks))) : 0;
  requestAnimationFrame(() => (scroller.scrollLeft = (focusX / width) * frame.clientWidth - scroller.clientWidth / 2));
  return createElement("figure", {}, scroller, caption);
}

function timeToX(page, seconds) {
  const { left, width } = survey.page.plot;
  return left + width * Math.min(Math.max((seconds - page.start) / page.duration, 0), 1);
}

/** Dim the plot except for `marks`, and outline them. */
function createHighlights(page, marks, selectedMark) {
  const { plot, topHz } = survey.page;
  const frequencyToY = (hz) => plot.top + plot.height * Math.max(1 - hz / topHz, 0);
  const boxes = marks.map((mark) => {
    const x = timeToX(page, mark.start) - HIGHLIGHT_MARGIN_PX;
    const y = frequencyToY(mark.highHz) - HIGHLIGHT_MARGIN_PX;
    const width = timeToX(page, mark.end) + HIGHLIGHT_MARGIN_PX - x;
    return { x, y, width, height: frequencyToY(mark.lowHz) + HIGHLIGHT_MARGIN_PX - y };
  });
  // The holes wind the other way, so the non-zero fill rule leaves them clear.
  const holes = boxes.map(({ x, y, width, height }) => `M${x} ${y}v${height}h${width}v${-height}z`);
  const plotOutline = `M${plot.left} ${plot.top}h${plot.width}v${plot.height}h${-plot.width}z`;
  return [
    createElement("path", { class: "dimmed", d: plotOutline + holes.join("") }),
    boxes.map((box, index) => createElement("rect", { ...box, rx: 4, class: marks[index] === selectedMark && "selected" })),
  ];
}

/** Return an audio element for the page's clip or else the original file, and its time offset. */
function createPlayer(page, clipUrl, cueTime) {
  if (!clipUrl && !survey.audioDirectory) return null;
  const offset = clipUrl ? page.start : 0;
  const url = clipUrl || `${survey.audioDirectory}/${encodePath(page.recording.file)}`;
  const audio = createElement("audio", { controls: "", preload: "none", src: url });
  const player = { audio, offset, pendingTime: cueTime };
  // A seek before the metadata have loaded is not honoured by every browser.
  audio.addEventListener("loadedmetadata", () => (audio.currentTime = player.pendingTime - offset));
  audio.addEventListener("play", () => {
    if (activeAudio !== audio) activeAudio?.pause();
    activeAudio = audio;
  });
  audio.addEventListener("error", () => audio.replaceWith(
    createElement("span", { class: "badge error" }, `${decodeURIComponent(url)} is missing, or this browser cannot play it`)));
  return player;
}

function connectPlayer(page, player, frame, playhead) {
  const { audio, offset } = player;
  const { width, plot } = survey.page;
  const movePlayhead = () => {
    playhead.setAttribute("x", audio.paused ? -9 : timeToX(page, audio.currentTime + offset));
    if (!audio.paused) requestAnimationFrame(movePlayhead);
  };
  audio.addEventListener("play", movePlayhead);
  frame.classList.add("playable");
  frame.addEventListener("click", ({ clientX }) => {
    const bounds = frame.getBoundingClientRect();
    const fraction = (((clientX - bounds.left) / bounds.width) * width - plot.left) / plot.width;
    player.pendingTime = page.start + Math.max(fraction, 0) * page.duration;
    if (audio.readyState) audio.currentTime = player.pendingTime - offset;
    audio.play().catch(() => {}); // The promise rejects if pause() is called before playback starts.
  });
}
