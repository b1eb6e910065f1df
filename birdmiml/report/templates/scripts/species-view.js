// One species or sound type: its best pictures, and the recordings that have it.
const INITIAL_PICTURE_COUNT = 3;

function createBestPicture(label, [file, windowIndex]) {
  const recording = recordingsByFile.get(file);
  const marks = getLabelMarks(recording, label).filter((mark) => getWindowIndex(getMidpoint(mark)) === windowIndex);
  const mark = findBestMark(marks);
  const route = getRecordingRoute(recording, label, mark && getMidpoint(mark));
  return createElement("div", { class: "best-picture" },
    createElement("div", { class: "toolbar" },
      createElement("a", { class: "file", href: route }, createElement("bdi", {}, file)),
      mark && createElement("small", {}, `${label.name}, highlighted: ${describeMarks(marks)}`)),
    createPicture(recording, windowIndex, label));
}

function createSpeciesView({ name }) {
  const label = labelsByName.get(name);
  if (!label) return createElement("p", { class: "notice" }, `These results have no ${name}.`);
  const pages = (survey.bestPages[label.index] ?? []).filter(([file]) => recordingsByFile.has(file));
  const pictures = pages.map((page) => createBestPicture(label, page));
  const otherPictures = pictures.slice(INITIAL_PICTURE_COUNT);
  const details = createElement("details", { open: Boolean(history.state?.isExpanded) },
    createElement("summary", {}, formatCount(otherPictures.length, "more picture")), otherPictures);
  details.ontoggle = () => details.isConnected && saveViewState({ isExpanded: details.open });
  const ownRecordings = ["present", "doubtful"].flatMap((field) => recordings.filter((recording) => recording[field].includes(label.index)));
  return createElement("div", {},
    createElement("div", { class: "card" },
      createElement("h2", {}, createLabelName(label)),
      createElement("p", {}, joinTexts(label.otherNames, query(`.gallery [data-label="${label.index}"] p`)?.textContent)),
      pictures.slice(0, INITIAL_PICTURE_COUNT), otherPictures.length && details),
    createElement("div", { class: "card" },
      createElement("h2", {}, "Where it sings"),
      createElement("p", {}, "Each bar spans one recording. Select a mark to see and hear that song."),
      createRecordingList(ownRecordings, label)));
}
