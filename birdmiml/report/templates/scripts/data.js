// The embedded survey, and searching it.
const survey = JSON.parse(query("#data").textContent);
const MONTH_NAMES = "january february march april may june july august september october november december".split(" ");
const LETTER_FOLDS = { ø: "o", ł: "l", đ: "d", ð: "d", ı: "i", ß: "ss", æ: "ae", œ: "oe", "’": "'" };

const labels = survey.labels.map((label, index) => {
  const otherNames = survey.otherNames[index] ?? "";
  return { ...label, index, otherNames, searchText: foldText(`${label.name} ${otherNames} `) };
});
// The data omit empty fields.
const recordings = survey.recordings.map((recording) => ({
  site: "", duration: 0, dates: [], present: [], doubtful: [], unlisted: [], missed: [], images: [], clips: [],
  ...recording,
}));
const labelsByName = new Map(labels.map((label) => [label.name, label]));
const recordingsByFile = new Map(recordings.map((recording) => [recording.file, recording]));

/** Return the recording's songs in time order. In a large survey a mark may stand for several. */
function parseMarks(recording) {
  recording.parsedMarks ??= JSON.parse(recording.marks ?? "[]").map(
    ([label, start, duration, low, high, score, nSongs, nSyllables, nVerified]) => ({
      label: labels[label], start: start / 100, end: (start + duration) / 100,
      lowHz: 100 * low, highHz: 100 * high, score: score / 100, nSongs, nSyllables, nVerified,
    }),
  );
  return recording.parsedMarks;
}

const getLabelMarks = (recording, label) => parseMarks(recording).filter((mark) => mark.label === label);
const getMidpoint = (mark) => (mark.start + mark.end) / 2;
const sumField = (marks, field) => marks.reduce((total, mark) => total + mark[field], 0);

function findBestMark(marks) {
  const isBetter = (mark, best) => (mark.score - best.score || mark.nSyllables - best.nSyllables) > 0;
  return marks.reduce((best, mark) => (isBetter(mark, best) ? mark : best), marks[0]);
}

function foldText(text) {
  const withoutAccents = text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
  return withoutAccents.replace(/[øłđðıßæœ’]/g, (letter) => LETTER_FOLDS[letter]);
}

/** Return the spellings of an ISO date that a search matches. */
function spellDate(isoDate) {
  const [year, month, day] = isoDate.split("-");
  const monthName = MONTH_NAMES[month - 1];
  const numericForms = [[day, month], [Number(day), Number(month)]].flatMap(([d, m]) => [
    `${d}/${m}/${year}`, `${m}/${d}/${year}`, `${d}.${m}.${year}`,
  ]);
  return [isoDate, `${year}/${month}/${day}`, year + month + day, ...numericForms, monthName,
    `@${monthName.slice(0, 3)}${Number(day)}@`].join(" ");
}

/** Split a search into terms. `12 May` and `May 12` are one term, and so is `type 3`. */
function parseSearch(text) {
  const month = `(${MONTH_NAMES.flatMap((name) => [name, name.slice(0, 3)]).join("|")})`;
  const formatTerm = (name, day) => `@${name.slice(0, 3)}${Number(day)}@`;
  return foldText(text)
    .replace(new RegExp(`\\b(\\d\\d?) ${month}\\b,?`, "g"), (_, day, name) => formatTerm(name, day))
    .replace(new RegExp(`\\b${month} (\\d\\d?)\\b,?`, "g"), (_, name, day) => formatTerm(name, day))
    .match(/(?:type|site) \d+\b|\S+/g)?.map((term) => (term.includes(" ") ? `${term} ` : term)) ?? [];
}

function getSearchText(recording) {
  const dates = recording.dates.length ? recording.dates : [recording.startTime?.slice(0, 10)].filter(Boolean);
  const texts = [recording.file, recording.site, recording.startTime, recording.problem, ...dates.map(spellDate)];
  return (recording.searchText ??= foldText(`${texts.join(" ")} `));
}

const matchesTerms = (label, terms) => terms.every((term) => label.searchText.includes(term));

/**
 * Return the recordings and labels that match `text`, so that one search serves every tab.
 * A recording and one of its labels match together if each term is in either of them.
 */
function searchSurvey(text) {
  const terms = parseSearch(text);
  if (!terms.length) return { recordings, labels: new Set(labels) };
  const matchedLabels = new Set(labels.filter((label) => matchesTerms(label, terms)));
  const matchedRecordings = recordings.filter((recording) => {
    const remainingTerms = terms.filter((term) => !getSearchText(recording).includes(term));
    const ownLabels = [...recording.present, ...recording.doubtful]
      .map((index) => labels[index])
      .filter((label) => matchesTerms(label, remainingTerms));
    ownLabels.forEach((label) => matchedLabels.add(label));
    return !remainingTerms.length || ownLabels.length;
  });
  return { recordings: matchedRecordings, labels: matchedLabels };
}
