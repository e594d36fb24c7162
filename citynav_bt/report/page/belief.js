// What a decision chose, and the rivals that it weighed.

const ASIDE_M = 8; // a spot this far from its object is worth a word
const COMPASS = ["north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west"];

function bearingFrom([north, east], place) {
  const [up, across] = [place[0] - north, place[1] - east];
  return `${Math.round(Math.hypot(up, across))} m ${COMPASS.at(Math.round((4 * Math.atan2(across, up)) / Math.PI))}`;
}

/** Returns what a decision chose and why, in the words of the leaf that planned its route. */
function choiceText(decision, choice, here) {
  const planner = decision.leaves.findLast(({ writes }) => writes?.some(([key]) => key === "route"));
  const said = planner && html("span", { class: "quiet" }, ` ${planner.type}${planner.reason && ": "}${planner.reason}`);
  if (decision.by_camera) return ["It laid the plan on the streets that it had found, and on those that may lie beyond.", said];
  if (decision.hypotheses) return "It laid the whole plan on the map, and chose among these routes.";
  if (!choice) return [planner ? "It made for no object." : "It planned no new route.", said];
  const did = {
    object: choice.landmark === null ? "It made for " : "It took an object for ",
    place: "It took a place for the ",
    "last resort": "It gave up the search, and made for its best guess of ",
  }[choice.kind];
  const aside = choice.spot && Math.hypot(choice.spot[0] - choice.position[0], choice.spot[1] - choice.position[1]) > ASIDE_M;
  const spot = aside && `, and made for a spot ${bearingFrom(choice.position, choice.spot)} of it`;
  return [did, html("b", {}, choice.phrase), `, ${bearingFrom(here, choice.position)}`, spot, ".", said];
}

function table(head, rows) {
  const body = rows.map((cells) => html("tr", {}, cells));
  return html("div", { class: "scrolls" }, html("table", {}, html("thead", {}, html("tr", {}, head)), html("tbody", {}, body)));
}

/** `pick` is called with the rank of a route to bring out on the map, or with null. */
function routesTable({ steps, goal }, hypotheses, pick) {
  const number = (text) => html("td", { class: "number" }, text);
  const row = (name, cell) => [html("td", {}, name), hypotheses.map((each) => number(cell(each)))];
  const press = (rank) => ({ target }) => {
    const pressed = target.ariaPressed !== "true";
    for (const button of target.closest("tr").querySelectorAll("button")) button.ariaPressed = pressed && button === target;
    pick(pressed ? rank : null);
  };
  const heading = (_, rank) =>
    html("th", { class: "number" }, rank ? html("button", { "aria-pressed": "false", click: press(rank) }, `rival ${rank}`) : "chosen");
  const scoreAt = (step) => ({ placements }) => placements.find((each) => each.step === step)?.score.toFixed(1) ?? "–";
  const fromGoal = (each) => `${Math.round(Math.hypot(...routeOf(each).at(-1).map((value, axis) => value - goal[axis])))} m`;
  const rows = [
    row("chance that the goal is near its end", ({ chance }) => chanceText(chance)),
    goal && row("its end, from the real goal", fromGoal),
    ...[...new Set(hypotheses[0].placements.map(({ step }) => step))].map((step) => row(`${step + 1}. ${steps[step]?.line ?? ""}`, scoreAt(step))),
  ];
  const hint = "Each step has a score for how well it fits there: higher is better. Press a rival to find it on the map.";
  return [table([html("th"), hypotheses.map(heading)], rows.filter(Boolean)), html("p", { class: "quiet note" }, hint)];
}

function suspectsTable({ trace }, suspects, here) {
  const colourOf = phraseColours(trace);
  const row = ({ phrase, sought = true, step }, index) => {
    const [first, ...rivals] = suspects
      .filter(({ landmark }) => landmark === index)
      .map(({ chance, position }) => `${chanceText(chance)}, ${bearingFrom(here, position)}`);
    const alike = trace.landmarks.filter((each) => each.step === step && each.phrase === phrase);
    const which = step != null && html("span", { class: "quiet" }, alike.length > 1 && ` no. ${alike.indexOf(trace.landmarks[index]) + 1}`, ` (step ${step + 1})`);
    const swatch = html("span", { class: "swatch", style: `background: ${colourOf(phrase)}` });
    return [html("td", {}, swatch, phrase, which), html("td", {}, first ?? (sought ? "nothing seen" : "no place seen")), html("td", { class: "quiet" }, rivals.join("; ") || "none")];
  };
  return table(["landmark", "likeliest candidate", "its rivals"].map((text) => html("th", {}, text)), trace.landmarks.map(row));
}

function beliefOf(episode, index, pick) {
  const { decisions } = episode.trace;
  const here = episode.trajectory[decisions[index].row];
  const { hypotheses, likeliest, suspects } = believedAt(decisions, index);
  const unseen = (likeliest ?? hypotheses[0])?.unseen_goal;
  return [
    html("h2", {}, "Choice and belief", episode.cause?.decision === index && [" ", html("span", { class: "badge failure" }, "the first wrong decision")]),
    html("p", {}, choiceText(decisions[index], episode.choices[index], here)),
    likeliest && html("p", {}, `The plan likeliest ends ${bearingFrom(here, routeOf(likeliest).at(-1))} (${chanceText(likeliest.chance)}).`),
    unseen && html("p", { class: "warning" }, `It knows of no '${unseen}' there.`),
    foundText(episode, index, here),
    hypotheses.length > 0 && routesTable(episode, hypotheses, pick),
    suspects.length > 0 && suspectsTable(episode, suspects, here),
  ];
}
