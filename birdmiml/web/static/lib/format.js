// Formatting of numbers, times and names.

const DAY_OPTIONS = { day: "numeric", month: "short", year: "numeric", timeZone: "UTC" };
const dayFormat = new Intl.DateTimeFormat("en-GB", DAY_OPTIONS);

export const formatNumber = new Intl.NumberFormat("en").format;
export const formatPercent = (fraction) => `${Math.round(100 * fraction)}%`;
export const toCssPercent = (fraction) => `${100 * fraction}%`;
export const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
/** Capitalise a message, unless it starts with the product's name or a file name. */
export const capitalise = (text) =>
  text.replace(/^(?!birdmiml)[a-z]+ (?!\S+\.\w)/, (word) => word[0].toUpperCase() + word.slice(1));

export const formatCount = (count, noun) =>
  `${formatNumber(count)} ${noun}${count === 1 || noun.endsWith("s") ? "" : "s"}`;

export function formatDuration(durationS) {
  if (durationS >= 5400) return `${formatNumber(Math.round(durationS / 360) / 10)} h`;
  return durationS >= 90 ? `${Math.round(durationS / 60)} min` : `${Math.round(durationS)} s`;
}

/** Format an offset as m:ss, or h:mm:ss from one hour, with `decimals` digits for the seconds. */
export function formatOffset(offsetS, decimals = 0) {
  const roundedS = Number(offsetS.toFixed(decimals));
  const seconds = (roundedS % 60).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0");
  const [hours, minutes] = [Math.floor(roundedS / 3600), Math.floor(roundedS / 60) % 60];
  return `${hours ? `${hours}:${String(minutes).padStart(2, "0")}` : minutes}:${seconds}`;
}

export function formatBytes(sizeBytes) {
  return sizeBytes >= 1e6
    ? `${(sizeBytes / 1e6).toFixed(1)} MB`
    : `${Math.ceil(sizeBytes / 1e3)} kB`;
}

/** Format the date of an ISO 8601 time as written, without converting its zone. */
export const formatDay = (isoTime) => dayFormat.format(new Date(isoTime.slice(0, 10)));

export const formatTime = (isoTime) => isoTime && `${formatDay(isoTime)}, ${isoTime.slice(11, 16)}`;

export const getBaseName = (path) => path.split(/[\\/]/).at(-1);

/** Return a key for searching that ignores case and accents. */
export const toSearchKey = (text) =>
  text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().trim();

const DAY_MS = 86_400_000;
const MAX_GAP_DAYS = 14;

/** Group the days from the first to the last of the sorted ISO `days` into at most `maxCount` periods. */
export function divideDays(days, maxCount) {
  const shownDays = days.flatMap((day, index) => {
    const stepDays = (Date.parse(days[index + 1]) - Date.parse(day)) / DAY_MS;
    // A long gap, such as that between two seasons, is shown as one day.
    const length = stepDays > MAX_GAP_DAYS ? 2 : stepDays || 1;
    const toDay = (_, offset) =>
      new Date(Date.parse(day) + offset * DAY_MS).toISOString().slice(0, 10);
    return Array.from({ length }, toDay);
  });
  const daysPerPeriod = Math.ceil(shownDays.length / maxCount);
  const indices = new Map(shownDays.map((day, index) => [day, Math.floor(index / daysPerPeriod)]));
  return {
    daysPerPeriod,
    firstDays: shownDays.filter((_, index) => index % daysPerPeriod === 0),
    getIndex: (day) => indices.get(day),
  };
}
