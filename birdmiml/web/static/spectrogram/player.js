// The page's single audio player.

import { buildUrl } from "../lib/api.js";
import { toCssPercent } from "../lib/format.js";
import { html, useLayoutEffect, useRef } from "../lib/html.js";
import { updateStore } from "../lib/store.js";

const MARGIN_S = 0.25;
// A long interval is requested in clips of this length.
const CLIP_S = 30;
const audio = new Audio();

export const playbackOptions = { bandPass: false, autoplay: true };
// What is playing: { owner, clipStartS }. `owner` identifies the spectrogram that shows the playhead.
let playback = null;

export const isPlaying = () => playback !== null;
export const getPlayheadS = () => playback && playback.clipStartS + audio.currentTime;

/** Build the URL of `path` for an interval. `version` invalidates the cache if the audio changes. */
export const buildMediaUrl = (path, { file, version, analysed }, parameters) =>
  buildUrl(path, { file, version, analysed, ...parameters });

function setPlayback(value) {
  playback = value;
  updateStore({});
}

export function stopPlayback() {
  audio.pause();
  if (playback) setPlayback(null);
}

/** Play `recording` from `startS` to `endS`, optionally within `band`: { low_hz, high_hz }. */
export function playInterval(owner, recording, startS, endS, band = {}) {
  const clipEndS = Math.min(endS, startS + CLIP_S, recording.duration_s);
  if (clipEndS <= startS) return stopPlayback();
  const current = { owner, clipStartS: startS };
  audio.src = buildMediaUrl("audio", recording, { start_s: startS, end_s: clipEndS, ...band });
  audio.onended = () => playInterval(owner, recording, clipEndS, endS, band);
  setPlayback(current);
  // play() rejects before the first user gesture, and when a later call replaces the source.
  audio.play().catch(() => playback === current && stopPlayback());
}

export function getBoundingBox(boxes) {
  const getValues = (key) => boxes.map((box) => box[key]);
  return {
    file: boxes[0].file,
    start_s: Math.min(...getValues("start_s")),
    end_s: Math.max(...getValues("end_s")),
    low_hz: Math.min(...getValues("low_hz")),
    high_hz: Math.max(...getValues("high_hz")),
  };
}

/** Play the bounding box of `boxes`, with a margin of MARGIN_S at each end. */
export function playBoxes(owner, recording, boxes) {
  const { start_s, end_s, low_hz, high_hz } = getBoundingBox(boxes);
  const band = playbackOptions.bandPass ? { low_hz, high_hz } : {};
  playInterval(owner, recording, Math.max(0, start_s - MARGIN_S), end_s + MARGIN_S, band);
}

/** Stop the audio if it is playing, and otherwise call `startPlayback`. */
export const togglePlayback = (startPlayback) => (playback ? stopPlayback() : startPlayback());

export function togglePlaybackOption(name) {
  playbackOptions[name] = !playbackOptions[name];
  updateStore({});
}

/** The line that follows the playback of `owner`. It calls `onLeave` when it passes the view's end. */
export function Playhead({ owner, view, onLeave }) {
  const ref = useRef();
  const isActive = playback?.owner === owner;
  useLayoutEffect(() => {
    if (!isActive) return;
    let frameId;
    const updatePosition = () => {
      const fraction = (getPlayheadS() - view.start_s) / (view.end_s - view.start_s);
      ref.current.style.left = toCssPercent(fraction);
      if (fraction > 1 && fraction < 1.2) onLeave?.();
      frameId = requestAnimationFrame(updatePosition);
    };
    frameId = requestAnimationFrame(updatePosition);
    return () => cancelAnimationFrame(frameId);
  }, [isActive, view.start_s, view.end_s]);
  return isActive && html`<i class="playhead" ref=${ref} />`;
}
