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

function outcomeKind(outcome) {
  return { success: "success", unscored: "" }[outcome] ?? "failure";
}

function outcomeBadge(outcome) {
  return html("span", { class: `badge ${outcomeKind(outcome)}` }, outcome);
}

function episodeLink(row, decision = 0) {
  return `#${new URLSearchParams({ episode: row.id, decision: decision + 1 })}`;
}
