// The sentence and the plan that was read from it, each step tied to its words.

function stepState({ done_row, warning, unsure }) {
  if (done_row === null) return "";
  return warning ? "doubtful" : unsure ? "unsure" : "done";
}

/** Lights a step and its words together while the pointer or the keyboard is on either. */
function tiedTo(index) {
  const light = (on) => () => {
    for (const element of byId("task").querySelectorAll(`[data-step="${index + 1}"]`)) element.classList.toggle("pointed", on);
  };
  return { "data-step": index + 1, pointerenter: light(true), pointerleave: light(false), focus: light(true), blur: light(false) };
}

/** Returns an instruction's pieces, with each step's words marked. Spans count code points. */
function markedUp(instruction, steps) {
  const letters = [...instruction];
  const pieces = [];
  let done = 0;
  const spans = steps.flatMap((step, index) => step.spans.map((span) => [...span, index]));
  for (const [start, end, index] of spans.sort((a, b) => a[0] - b[0])) {
    if (start < done) continue;
    pieces.push(letters.slice(done, start).join(""));
    pieces.push(html("mark", { class: stepState(steps[index]), ...tiedTo(index) }, letters.slice(start, end).join("")));
    done = end;
  }
  return [pieces, letters.slice(done).join("")];
}

function stepItem(step, index) {
  const state = stepState(step);
  const [mark, words] = { done: ["✓ ", "done"], doubtful: ["⚠ ", "counted as done"], unsure: ["? ", "nothing shows whether it was done"], "": ["", "not done"] }[state];
  return html(
    "li",
    { class: state, tabindex: 0, title: words, ...tiedTo(index) },
    html("small", {}, index + 1),
    mark,
    step.line,
    step.warning && html("span", { class: "warning" }, ` (${step.warning})`),
  );
}

function planOf({ instruction, steps = [], not_sought = [], trace }) {
  const count = (state) => steps.filter((step) => stepState(step) === state).length;
  const doubtful = count("doubtful") > 0 && ` It wrongly counted ${count("doubtful")} more (⚠).`;
  const unsure = count("unsure") > 0 && ` Nothing confirms ${count("unsure")} (?).`;
  const unread = trace?.plan?.not_understood;
  const note = (...parts) => html("p", { class: "note" }, parts);
  return [
    html("p", { id: "instruction", dir: "auto" }, markedUp(instruction, steps)),
    html("ol", { id: "steps" }, steps.map(stepItem)),
    steps.length > 0 && note(html("span", { class: "quiet" }, `${count("done")} of ${counted(steps.length, "step")} done (✓), by its own account.`, doubtful, unsure, " The outlined step is that of the decision below.")),
    unread && note(html("b", { class: "warning" }, "Not understood: "), unread.join("; ")),
    not_sought.length > 0 && note(html("b", {}, "Mentioned, but not flown to: "), not_sought.map(([what, why]) => `${what} (${why})`).join("; ")),
  ];
}

/** Outlines the step that is being flown at a row of the trajectory. A turn with no time of its own is over at once. */
function outlineStep(steps, row) {
  const behind = steps.findLastIndex(({ done_row }) => done_row !== null && done_row <= row);
  const now = steps.findIndex(({ line, done_row }, index) => index > behind && !(line.startsWith("turn") && done_row === steps[index + 1]?.done_row));
  for (const element of byId("task").querySelectorAll("[data-step]")) {
    element.classList.toggle("now", Number(element.dataset.step) === now + 1);
  }
}
