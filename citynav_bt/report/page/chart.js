// A map's ground, scale and key, in metres. North (x) is up and east (y) is right.

const MIN_SPAN_M = 140;
const tiles = new Map(); // of streets, by name; null while one is loading

/** Called by a tile's script. */
function tileLoaded(name, tile) {
  tiles.set(name, tile);
  window.dispatchEvent(new Event("tile"));
}

function pointsOf(positions) {
  return positions.map(([north, east]) => `${east},${-north}`).join(" ");
}

function pathLine(kind, positions) {
  return svg("polyline", { class: kind, points: pointsOf(positions) });
}

function ahead([north, east], yaw, metres) {
  return [north + metres * Math.cos(yaw), east + metres * Math.sin(yaw)];
}

function cornersOf({ south, west, north, east }) {
  return [[south, west], [north, east]];
}

/** Returns the square that holds some positions, with a margin. */
function squareAround(positions, margin) {
  const [norths, easts] = [0, 1].map((axis) => positions.map((position) => position[axis]));
  const [south, north, west, east] = [norths, easts].flatMap((all) => [Math.min(...all), Math.max(...all)]);
  const side = Math.max(margin * (north - south), margin * (east - west), MIN_SPAN_M);
  return { x: (west + east - side) / 2, y: -(south + north + side) / 2, side };
}

function streetShapes(loaded) {
  const { colours } = SETTINGS;
  const all = (part) => loaded.flatMap((tile) => tile[part]);
  const outline = ({ rings }) => rings.map((ring) => `M${pointsOf(ring)}Z`).join("");
  const roads = (colour, rim) =>
    [...Map.groupBy(all("roads"), (road) => road.width_m)].map(([width, alike]) =>
      svg("path", { d: alike.map(({ line }) => `M${pointsOf(line)}`).join(""), fill: "none", stroke: colour, "stroke-width": width + rim }),
    );
  return [
    all("ground").map((patch) => svg("path", { d: outline(patch), fill: colours[patch.cover] ?? colours.land })),
    svg("g", { class: "roads" }, roads(colours.kerb, 1.5), roads(colours.road, 0)),
    svg("path", { class: "wall", d: all("buildings").map(outline).join(""), fill: colours.building, stroke: colours.wall, "stroke-width": 0.5 }),
    all("signals").map(([north, east]) => svg("circle", { class: "signal", cx: east, cy: -north, r: 2 })),
  ];
}

const KEY_SHAPES = {
  line: ["line", { x1: 2, x2: 18, y1: 7, y2: 7 }],
  dot: ["circle", { cx: 10, cy: 7, r: 4.5, fill: "#3ddcff" }],
  square: ["polygon", { points: "5,2 15,2 15,12 5,12" }],
  arrow: ["polygon", { points: "10,0 17,14 10,10 3,14" }],
  wedge: ["polygon", { points: "10,14 1,1 19,1" }],
};

/** Returns an entry of a map's key, which is drawn by the same style as what it stands for. */
function keyEntry(shape, kind, text) {
  const [tag, attributes] = KEY_SHAPES[shape];
  return html("span", {}, svg("svg", { class: "key", "aria-hidden": "true" }, svg(tag, { class: kind, ...attributes })), text);
}

/** The ground and the task of an episode. `redraw` is called when the picture is out of date. */
class Chart {
  constructor(episode, redraw) {
    this.episode = episode;
    this.ground = svg("g");
    this.marks = svg("g");
    this.picture = svg("svg", { class: "chart", role: "img", "aria-label": "The flight from above" }, this.ground, this.marks);
    this.credit = SETTINGS.credit && html("p", { class: "credit" }, `Map data ${SETTINGS.credit}`);
    this.closed = new AbortController();
    for (const event of ["tile", "resize"]) window.addEventListener(event, redraw, { signal: this.closed.signal });
  }

  /** Frames a square. Marks are sized in `pixel`s, so that they read the same at any scale. */
  frame(square) {
    this.square = square;
    this.written = []; // the boxes of the texts so far
    this.pixel = square.side / (this.picture.clientWidth || 500);
    this.picture.setAttribute("viewBox", `${square.x} ${square.y} ${square.side} ${square.side}`);
    this.drawGround();
  }

  drawGround() {
    const { city, tiles: names } = this.episode;
    for (const name of names.filter((each) => !tiles.has(each))) {
      tiles.set(name, null);
      loadScript(`report/streets_${name}.js`, () => {});
    }
    const loaded = names.filter((name) => tiles.get(name));
    if (this.drawn === String(loaded)) return;
    this.drawn = String(loaded);
    if (names.length) this.picture.style.background = SETTINGS.colours.land;
    fill(
      this.ground,
      city && svg("image", { href: city.file, x: city.west, y: -city.north, width: city.east - city.west, height: city.north - city.south }),
      loaded.length > 0 && streetShapes(loaded.map((name) => tiles.get(name))),
    );
  }

  /** Draws marks over the task's truth, and under the names. */
  draw(below, above) {
    const { reference } = this.episode;
    const truth = [reference && [pathLine("casing", reference), pathLine("reference", reference)], this.truth()];
    fill(this.marks, below, truth, above, this.names(), this.scaleBar());
  }

  key() {
    const { reference, goal, goal_radius_m: radius, landmarks, tiles: names } = this.episode;
    return [
      keyEntry("dot", "start", "start"),
      keyEntry("square", "end", "end"),
      reference && keyEntry("line", "reference", "reference path"),
      goal && keyEntry("dot", "goal", `within ${radius} m of the goal`),
      landmarks.length > 0 && keyEntry("dot", "landmark", "real landmark"),
      landmarks.some(({ lookalikes }) => lookalikes.length) && keyEntry("dot", "lookalike", "its lookalike"),
      names.length > 0 && [keyEntry("dot", "signal", "real traffic lights"), keyEntry("dot", "venue", "a place like one in the plan")],
    ];
  }

  truth() {
    const { goal, goal_radius_m: radius, landmarks } = this.episode;
    const marks = landmarks.map(({ phrase, position, radius_m, lookalikes }) => [
      this.dot(position, radius_m / this.pixel + 4, { class: "landmark" }, `the real ${phrase}`),
      lookalikes.map((other) => this.dot(other, radius_m / this.pixel + 4, { class: "lookalike" }, `another ${phrase}`)),
    ]);
    return [goal && this.dot(goal, radius / this.pixel, { class: "goal" }, `within ${radius} m of the goal`), marks];
  }

  names() {
    const { labels, landmarks } = this.episode;
    const label = ({ text, spot, angle_deg }) => {
      if (angle_deg === null) return [this.dot(spot, 4, { class: "venue" }, text), this.text(spot, text, -12)];
      return this.text(spot, text, 0, { class: "street", transform: `rotate(${-angle_deg} ${spot[1]} ${-spot[0]})` });
    };
    const once = new Map(landmarks.map((each) => [String(each.position), each])); // a return names one twice
    return [labels.map(label), [...once.values()].map(({ phrase, position, radius_m }) => this.text(position, phrase, -radius_m / this.pixel - 13))];
  }

  dot([north, east], pixels, attributes, title) {
    return svg("circle", { cx: east, cy: -north, r: pixels * this.pixel, ...attributes }, svg("title", {}, title));
  }

  textBox([north, east], text, pixelsDown) {
    const size = Math.min(12 * this.pixel, Math.max(this.square.side / 45, 9 * this.pixel));
    return { x: east, y: -north + pixelsDown * this.pixel, half: 0.33 * size * String(text).length, size };
  }

  isFree({ x, y, half, size }) {
    return !this.written.some((other) => Math.abs(other.y - y) < size && Math.abs(other.x - x) < other.half + half);
  }

  /** Text that stands above or below its place moves further that way until it finds room. */
  text(position, text, pixelsDown = 0, attributes = {}) {
    const box = this.textBox(position, text, pixelsDown);
    const { size } = box;
    while (pixelsDown && !this.isFree(box)) box.y += (Math.sign(pixelsDown) * size) / 3;
    this.written.push(box);
    return svg("text", { x: box.x, y: box.y, "font-size": size, "stroke-width": size / 4, ...attributes }, text);
  }

  start(position) {
    return [this.dot(position, 5, { class: "start" }, "start"), this.text(position, "start", 15)];
  }

  end(position, text = "end") {
    const corners = [1, 3, 5, 7].map((eighths) => ahead(position, (eighths * Math.PI) / 4, 9 * this.pixel));
    return [svg("polygon", { class: "end", points: pointsOf(corners) }), this.text(position, text, 17)];
  }

  scaleBar() {
    const { x, y, side } = this.square;
    const power = 10 ** Math.floor(Math.log10(side / 4));
    const metres = [5, 2, 1].map((step) => step * power).find((length) => length <= side / 4);
    const [left, north] = [x + 16 * this.pixel, -(y + side - 16 * this.pixel)];
    const ends = [[north, left], [north, left + metres]];
    return [pathLine("casing", ends), pathLine("scale", ends), this.text([north, left + metres / 2], `${metres} m`, -12)];
  }
}
