// Follows a run that is being served: its flights as they happen, and their pause.

class LiveBar {
  constructor() {
    this.finished = new Map(list.rows.map((row) => [row.id, row]));
    this.state = { flying: [], summed: list.rows.length };
    this.follow = html("input", { type: "checkbox", id: "follow", checked: !location.hash, change: () => this.keepUp() });
    const button = (command, text) => html("button", { id: command, click: () => this.send(command) }, text);
    fill(
      byId("live"),
      html("b", { id: "live-state", role: "status" }),
      html("span", { id: "live-controls", class: "toolbar" }, [
        button("pause", "Pause"),
        button("step", "Step one decision"),
        button("go", "Go on"),
        html("label", {}, this.follow, " follow the flight"),
      ]),
      html("span", { id: "live-flights", class: "toolbar" }),
    );
    // Whoever looks at something else is not pulled away from it.
    for (const event of ["click", "input", "keydown"]) {
      window.addEventListener(event, ({ target, key }) => {
        const steps = ["ArrowLeft", "ArrowRight"].includes(key);
        if (steps || target.closest?.("#list, #heading a, #masthead a, #diagnosis a, .stepper, .stop")) this.follow.checked = false;
      }, true);
    }
    this.socket = new WebSocket(new URL("socket", location.href.replace(/^http/, "ws")));
    this.socket.addEventListener("message", ({ data }) => this.hear(JSON.parse(data)));
    this.socket.addEventListener("close", () => {
      const advice = "If only a tunnel was lost, reload this page. Or else open report.html in the run's folder, or run: citynav view RUN";
      this.say(`${this.state.finished ? "The run has ended, and its" : "Its"} server no longer answers. ${advice}`, false);
    });
  }

  send(command) {
    if (command === "step") this.follow.checked = true;
    this.socket.send(command);
  }

  say(text, controlled) {
    byId("live").hidden = false;
    byId("live-controls").hidden = !controlled;
    fill(byId("live-state"), text);
  }

  hear(state) {
    const before = this.state;
    const shown = page?.row;
    const ids = ({ flying }) => JSON.stringify(flying.map(({ id }) => id));
    this.state = state;
    const anew = state.edition !== before.edition;
    if (anew) this.finished.clear();
    for (const row of state.rows) this.finished.set(row.id, row);
    if (anew || state.rows.length || ids(state) !== ids(before)) {
      list.take([...state.flying, ...this.finished.values()]);
      list.follow();
      const link = (row) => html("a", { href: episodeLink(row), click: () => (this.follow.checked = true) }, row.id);
      fill(byId("live-flights"), state.flying.map(link));
    }
    if (state.summed !== before.summed || (anew && "edition" in before)) this.renewSummary();
    if (!state.finished) this.say(state.paused ? "Paused" : state.flying.length ? "Flying" : "Waiting for a flight", true);
    else if (before.finished === false) this.say("The run has ended.", false);
    byId("pause").ariaDisabled = state.paused;
    byId("go").ariaDisabled = !state.paused;

    const flight = [before, state].map(({ flying }) => flying.find(({ id }) => id === shown?.id));
    if (shown && flight[0]?.version !== flight[1]?.version) load(shown);
    if (!page && byId("episode").hidden && wanted().row) navigate();
    this.keepUp();
  }

  /** Shows the latest decision of a flight in the air: the one on show, or else the first. */
  keepUp() {
    const { flying } = this.state;
    if (!this.follow.checked || flying.length === 0) return;
    const link = episodeLink(flying.find(({ id }) => id === wanted().row?.id) ?? flying[0]);
    if (link !== location.hash) location.replace(link);
  }

  async renewSummary() {
    const response = await fetch("./").catch(() => null);
    if (!response?.ok) return;
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    for (const id of ["masthead", "summary"]) fill(byId(id), [...fresh.getElementById(id).childNodes]);
    list.take(list.rows);
  }
}

new LiveBar();
