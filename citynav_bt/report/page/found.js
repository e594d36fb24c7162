// The streets, names and lights that the camera had found by a decision.

const LABEL_LETTERS = 30;
const FOUND_DOTS = {
  // The class, the radius in pixels, and the words of the key.
  junction: ["found-junction", 4.5, "junction found"],
  "open place": ["found-junction", 7, "open place found"],
  "dead end": ["found-end", 3, "dead end found"],
  frontier: ["found-frontier", 4, "a street runs on, unseen"],
  light: ["found-light", 3.5, "light seen"],
  "light seen once": ["found-light once", 3, "light seen once"],
  name: ["found-name", 2.5, "name read"],
};

function foundBy({ findings = [] }, index) {
  return findings.filter(({ since = 0, until = Infinity }) => since <= index && index < until);
}

function foundStreets(found) {
  return found.filter(({ kind }) => kind === "street").map(({ spots }) => pathLine("found-street", spots));
}

function foundDots(chart, found, wanted) {
  const dot = ({ kind, spots: [spot], text, remembered }) => {
    const [style, pixels, words] = FOUND_DOTS[kind];
    const title = [text ?? words, remembered && "(remembered)"].filter(Boolean).join(" ");
    return wanted.includes(text) ? chart.dot(spot, 5, { class: `${style} wanted` }, title) : chart.dot(spot, pixels, { class: style }, title);
  };
  return found.filter(({ kind }) => kind in FOUND_DOTS).map(dot);
}

/** Writes out each name like one in the plan and, if `all`, the others that find room. */
function foundNames(chart, found, wanted, all) {
  const names = [...new Map(found.filter(({ text }) => text).map(({ text, spots: [spot] }) => [text, spot]))];
  const quoted = (text) => `“${[...text].slice(0, LABEL_LETTERS).join("")}${[...text].length > LABEL_LETTERS ? "…" : ""}”`;
  const write = ([text, spot]) => chart.text(spot, quoted(text), 13, { class: "read" });
  const others = all ? names.filter(([text]) => !wanted.includes(text)) : [];
  return [
    names.filter(([text]) => wanted.includes(text)).map(write),
    others.map(([text, spot]) => chart.isFree(chart.textBox(spot, quoted(text), 13)) && write([text, spot])),
  ];
}

function foundKey({ trace, names_wanted: wanted = [] }) {
  const kinds = new Set(trace?.findings?.map(({ kind }) => kind));
  return [
    kinds.has("street") && keyEntry("line", "found-street", "street found"),
    Object.entries(FOUND_DOTS).map(([kind, [style, , words]]) => kinds.has(kind) && keyEntry("dot", style, words)),
    wanted.length > 0 && keyEntry("dot", "found-name wanted", "name like one in the plan"),
  ];
}

/** Says what had been found, and lists every name with those like the plan's first. */
function foundText({ trace, names_wanted: wanted }, index, here) {
  const found = foundBy(trace, index);
  if (found.length === 0) return null;
  const all = (...kinds) => found.filter(({ kind }) => kinds.includes(kind));
  const names = all("name").sort((a, b) => wanted.includes(b.text) - wanted.includes(a.text));
  const counts = Object.entries({ junction: all("junction", "open place"), light: all("light"), name: names });
  const some = counts.filter(([, each]) => each.length).map(([noun, each]) => counted(each.length, noun));
  const words = `Found so far: ${some.join(", ") || "no junction"}.`;
  const row = ({ text, spots: [spot], remembered, since = 0 }) => [
    html("td", { dir: "auto" }, wanted.includes(text) ? html("b", {}, text) : text),
    html("td", {}, bearingFrom(here, spot)),
    html("td", { class: "quiet" }, remembered ? "an earlier flight" : `decision ${since + 1}`),
  ];
  if (names.length === 0) return html("p", { id: "found" }, words);
  const head = ["name", "from here", "known since"].map((text) => html("th", {}, text));
  return html("details", { id: "found" }, html("summary", {}, words), table(head, names.map(row)));
}
