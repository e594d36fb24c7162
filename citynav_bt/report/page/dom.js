// Builds elements. Strings always become text nodes, so nothing from a run is read as markup.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  return fill(element, children);
}

/** Replaces an element's children. Lists are flattened, and absent children left out. */
function fill(element, ...children) {
  const present = children.flat(Infinity).filter((child) => child != null && child !== false);
  element.replaceChildren(...present);
  return element;
}

/** An attribute whose value is a function is a listener for the event of that name. */
function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function byId(id) {
  return document.getElementById(id);
}

function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

function percent(share) {
  return (100 * share).toFixed(1);
}

function chanceText(chance) {
  return chance < 0.005 ? "under 1%" : `${Math.round(100 * chance)}%`;
}

function outcomeKind(outcome) {
  return { success: "success", unscored: "", flying: "" }[outcome] ?? "failure";
}

function outcomeBadge(outcome) {
  return html("span", { class: `badge ${outcomeKind(outcome)}` }, outcome);
}

function guessBadge({ guessed }) {
  return guessed && html("span", { class: "badge guess", title: "It stopped where it was not sure." }, "on a guess");
}

/** The address holds all the page's state: the list's filters and order, an episode, a decision. */
function address() {
  return new URLSearchParams(location.hash.slice(1));
}

/** Returns the address with some of its values changed. An absent or empty one is removed. */
function addressWith(changes) {
  const next = address();
  for (const [name, value] of Object.entries(changes)) {
    if (value == null || value === "") next.delete(name);
    else next.set(name, value);
  }
  return `#${next}`;
}

function episodeLink(row, decision = null) {
  return addressWith({ episode: row.id, decision: decision === null ? null : decision + 1 });
}

/** A page opened from disk may not fetch files, but it may load scripts. */
function loadScript(file, failed) {
  const script = html("script", { src: file, load: () => script.remove(), error: failed });
  document.body.append(script);
}
