// The tree with its statuses, and what each leaf asked and wrote.

const MARKS = { success: "✓", failure: "✕", running: "▸", halted: "■", interrupted: "!", idle: "·" };

function nodeLine({ type, id, arguments: given }, status, reason) {
  const settings = Object.entries(given).map(([name, value]) => `${name}: ${JSON.stringify(value)}`);
  return html(
    "div",
    { class: `node ${status}`, title: [status, ...settings].join("\n") },
    html("span", { class: `mark ${status}`, role: "img", "aria-label": status }, MARKS[status]),
    html("span", { class: "type" }, type),
    id && html("span", { class: "id" }, id),
    html("span", { class: "reason" }, reason ?? ""),
  );
}

function drawTree(list, nodes, decision) {
  const open = [fill(list)]; // the list that takes the next node, at each depth
  const shown = []; // the reason at each depth
  nodes.forEach((node, number) => {
    const { status = "idle", reason } = decision.statuses[number] ?? {};
    const children = html("ol");
    const line = nodeLine(node, status, reason);
    // A parent passes its child's reason up; it is shown once, where it arose.
    const parent = shown[node.depth - 1];
    if (parent && parent.reason === reason) fill(parent.line.querySelector(".reason"));
    shown[node.depth] = { line, reason };
    open[node.depth].append(html("li", {}, line, children));
    open[node.depth + 1] = children;
  });
}

function drawLeaves(list, nodes, decision) {
  fill(list, decision.leaves.map((leaf) => leafItem(nodes[leaf.node], leaf)));
}

function leafItem(node, { status, reason, actions, calls = [], writes = [] }) {
  const told = [reason, actions > 0 && counted(actions, "action")].filter(Boolean).join(" · ");
  const spoken = (call) => call.messages || call.reply != null || call.fault;
  return html(
    "li",
    {},
    nodeLine(node, status ?? "interrupted", told),
    silentCalls(calls.filter((call) => !spoken(call))),
    calls.filter(spoken).map(conversation),
    writes.map(([key, text]) => html("p", { class: "detail" }, html("code", {}, key), ` = ${text}`)),
  );
}

/** Sums up the calls that have no text, such as a detector's, by model. */
function silentCalls(calls) {
  const byModel = Map.groupBy(calls, ({ role, model }) => `${role} ${model}`);
  return [...byModel].map(([model, each]) => {
    const cached = each.filter((call) => call.cached).length;
    const seconds = each.reduce((sum, call) => sum + call.seconds, 0);
    const facts = [model, counted(each.length, "call"), cached && `${cached} cached`, `${seconds.toFixed(1)} s`];
    return html("p", { class: "detail quiet" }, [...facts, ignoredPrompt(each[0])].filter(Boolean).join(" · "));
  });
}

function ignoredPrompt(call) {
  return call.ignored_prompt && `ignores ${call.prompt ?? "its prompt"}`;
}

function conversation(call) {
  const tokens = (call.input_tokens ?? 0) + (call.output_tokens ?? 0);
  const facts = [
    call.prompt,
    call.model,
    call.images && counted(call.images, "image"),
    tokens && counted(tokens, "token"),
    call.cached ? "cached" : `${call.seconds.toFixed(1)} s`,
    ignoredPrompt(call),
  ];
  const message = (speaker, text, kind = "") =>
    html("div", { class: `message ${kind}` }, html("p", { class: "speaker" }, speaker), html("pre", {}, text));
  return html(
    "details",
    { class: "detail call", open: Boolean(call.messages || call.fault) },
    html("summary", {}, facts.filter(Boolean).join(" · ")),
    call.messages?.map(([speaker, text]) => message(speaker, text)),
    call.reply != null && message("reply", call.reply, "reply"),
    call.fault && html("p", { class: "fault" }, `Unusable: ${call.fault}`),
  );
}
