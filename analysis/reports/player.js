
// The player of every replay, and what their scripts share. Besides `draw`, a script may define:
//   heightFor(width, data)        the height of the canvas;
//   longestWaits(data)            a list of { key, time, length, label } for a menu that jumps to each;
//   historyOf(key, data, view)    { title, rows } for one who is picked, where a row is [time, text].
// `draw` gets a last argument, `view`. It has the `picked` key, the `choices` by name, the `speed`, `isPlaying`,
// `lengthText` and `timeText` to word times, and `target(key, x, y, width, height)` to make a part of the canvas pickable.

const INK = "#1c2733";
const FAINT_INK = "#4e5d6c";

// The place of the last entry at or before `time`, or -1.
function lastAt(times, time) {
  let [low, high] = [0, times.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (times[middle] <= time) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

// Gives a function that lists the spans that overlap a window, by start. It skips whole blocks that have ended.
function indexOfSpans(starts, ends) {
  const BLOCK = 64;
  const order = Uint32Array.from(starts.keys()).sort((a, b) => starts[a] - starts[b] || a - b);
  const latest = new Float64Array(Math.ceil(order.length / BLOCK)).fill(-Infinity);
  order.forEach((span, place) => (latest[Math.floor(place / BLOCK)] = Math.max(latest[Math.floor(place / BLOCK)], ends[span])));
  return (from, to = from) => {
    const found = [];
    for (let block = 0; block < latest.length && starts[order[block * BLOCK]] <= to; block++) {
      if (latest[block] <= from) continue;
      for (const span of order.subarray(block * BLOCK, (block + 1) * BLOCK)) if (starts[span] <= to && ends[span] > from) found.push(span);
    }
    return found;
  };
}

// What is worked out from a run's data is worked out once.
function once(prepare) {
  const known = new WeakMap();
  return (data) => known.get(data) ?? known.set(data, prepare(data)).get(data);
}

// Text that is too long for its `room` loses its middle, or is squeezed if it `isWhole`, as figures must be.
function write(context, text, x, y, { colour = INK, align = "left", size = 13, weight = "", room = Infinity, isWhole = false } = {}) {
  Object.assign(context, { fillStyle: colour, textAlign: align, textBaseline: "middle", font: `${weight} ${size}px system-ui, sans-serif` });
  let shown = String(text);
  while (!isWhole && shown.length > 4 && room < Infinity && context.measureText(shown).width > room) {
    const kept = Math.floor(0.45 * shown.length);
    shown = `${shown.slice(0, kept)}…${shown.slice(1 - kept)}`;
  }
  context.fillText(shown, x, y, ...(isWhole ? [room] : []));
}

const WAIT_COLOURS = ["#3b82c4", "#eda12b", "#c81e1e"];
const waitColour = (wait, long) => WAIT_COLOURS[long ? Math.min(Math.floor((2 * wait) / long), 2) : 0];

function drawPerson(context, x, y, radius, colour, isPicked) {
  context.beginPath();
  if (colour === WAIT_COLOURS[2]) for (let corner = 0; corner < 4; corner++) {
    context.lineTo(x + 1.35 * radius * Math.cos((corner * Math.PI) / 2), y + 1.35 * radius * Math.sin((corner * Math.PI) / 2));
  } // a diamond, so that a long wait shows without colour
  else context.arc(x, y, radius, 0, 2 * Math.PI);
  context.fillStyle = colour;
  context.fill();
  if (!isPicked) return;
  context.beginPath();
  context.arc(x, y, radius + 3.5, 0, 2 * Math.PI);
  Object.assign(context, { strokeStyle: "black", lineWidth: 2 });
  context.stroke();
}

function drawWaitKey(context, x, y, long, view) {
  const texts = [`waited under ${view.lengthText(long / 2)}`, "longer", `${view.lengthText(long)} or more`];
  texts.forEach((text, level) => {
    drawPerson(context, x + 5, y, 4, WAIT_COLOURS[level]);
    write(context, text, x + 13, y, { colour: FAINT_INK, size: 11 });
    x += context.measureText(text).width + 21;
  });
}

function element(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function addMenu(parent, label, texts, chosen, onChange) {
  const menu = element(parent, "select", { ariaLabel: label, title: label });
  menu.setAttribute("autocomplete", "off");
  texts.forEach((text, place) => menu.add(new Option(text, place, place === chosen, place === chosen)));
  menu.addEventListener("change", () => onChange(Number(menu.value)));
  return menu;
}

// One run: its canvas, the menus above it, and under it the history of whoever is picked.
class Panel {
  constructor(parent, player, run, canClose) {
    Object.assign(this, { player, targets: [] });
    this.box = parent.appendChild(parent.nextElementSibling.content.firstElementChild.cloneNode(true));
    const [[menus, canvas, history], { runs, script }] = [this.box.children, player];
    Object.assign(this, { canvas, history });
    if (runs.length > 1) {
      const names = [...runs.map(([name]) => name), ...(canClose ? ["(close this side)"] : [])];
      addMenu(menus, "Run", names, run, (chosen) => (chosen < runs.length ? this.load(chosen) : player.close(this))).className = "run";
    }
    if (script.longestWaits) {
      this.menu = addMenu(menus, "Longest waits", [], 0, (place) => place && player.pick(this.waits[place - 1].key, this.waits[place - 1].time));
    }
    this.canvas.addEventListener("click", (click) => player.pick(this.keyAt(click)));
    this.canvas.addEventListener("mousemove", (move) => (this.canvas.style.cursor = this.keyAt(move) === null ? "" : "pointer"));
    this.load(run, false);
  }

  load(run, shows = true) {
    const { runs, script, view } = this.player;
    this.data = runs[run][1];
    if (this.menu) {
      this.waits = script.longestWaits(this.data).sort((a, b) => b.length - a.length).slice(0, 20);
      const texts = this.waits.map(({ length, label }) => `Waited ${view.lengthText(length)}: ${label}`);
      this.menu.replaceChildren(...["Longest waits", ...texts].map((text, place) => new Option(text, place)));
      this.menu.hidden = !texts.length;
    }
    this.tell();
    if (shows) this.player.show();
  }

  keyAt({ offsetX: x, offsetY: y }) {
    let [nearest, least] = [null, 14];
    for (const [key, left, top, width, height] of this.targets) {
      const distance = Math.hypot(Math.max(left - x, x - left - width, 0), Math.max(top - y, y - top - height, 0));
      if (distance <= least) [nearest, least] = [key, distance];
    }
    return nearest;
  }

  tell() {
    const [MOST_TOLD, { script, view }] = [30, this.player];
    this.history.replaceChildren();
    this.told = [];
    if (this.menu && this.waits[this.menu.value - 1]?.key !== view.picked) this.menu.value = 0;
    if (view.picked === null || !script.historyOf) return;
    const { title, rows } = script.historyOf(view.picked, this.data, view);
    element(this.history, "strong", { textContent: title });
    const list = element(this.history, "ol");
    const first = Math.max(Math.min(lastAt(rows.map(([time]) => time), this.player.time) - MOST_TOLD / 2, rows.length - MOST_TOLD), 0);
    for (const [time, text] of rows.slice(first, first + MOST_TOLD)) {
      const item = element(list, "li");
      element(item, "button", { type: "button", textContent: view.timeText(time), onclick: () => this.player.seek(time) });
      item.append(` ${text}`);
      this.told.push([time, item]);
    }
    if (rows.length > MOST_TOLD) element(list, "li", { textContent: `Of its ${rows.length} steps, these are the ${MOST_TOLD} around the time when it was picked.` });
  }

  paint(time) {
    const { canvas, player, data } = this;
    const [width, scale] = [canvas.clientWidth, window.devicePixelRatio];
    if (width < 50) return; // hidden, as in a notebook's folded cell
    const height = player.script.heightFor?.(width, data) ?? player.height;
    canvas.style.height = `${height}px`;
    const size = [Math.round(width * scale), Math.round(height * scale)];
    if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
    const context = canvas.getContext("2d");
    context.clearRect(0, 0, ...size);
    context.save();
    context.scale(scale, scale);
    context.beginPath();
    this.targets = [];
    const target = (key, x, y, across = 0, down = 0) => this.targets.push([key, x, y, across, down]);
    player.script.draw(context, width, height, time, data, { ...player.view, target, isPlaying: player.request !== null });
    context.restore();
    for (const [when, item] of this.told) item.classList.toggle("ahead", when > time);
  }
}

class Player {
  constructor(section, script, { start, end, speed, unit, height, runs, choices }) {
    Object.assign(this, { script, start, end, unit, height, runs, time: start, request: null });
    const [button, speeds, bar, clock, menus, panels] = ["button", "select", "input", "output", ".menus", ".panels"].map(
      (selector) => section.querySelector(selector),
    );
    Object.assign(this, { button, bar, clock, usual: speed ?? Number(((end - start) / 60).toPrecision(1)) });
    this.view = { picked: null, choices: {}, speed: this.usual, timeText: (time) => this.timeText(time), lengthText: (length) => this.lengthText(length) };
    for (const factor of [0.1, 0.25, 0.5, 1, 2, 5, 20, 100, 500, 2000]) {
      const rate = Number((this.usual * factor).toPrecision(3));
      if (factor > 20 && end - start < 3 * rate) break;
      speeds.add(new Option(unit === "clock" ? `${rate}×` : `${factor}×`, rate, factor === 1, factor === 1));
    }
    for (const [name, options] of choices) {
      this.view.choices[name] = options[0][1];
      addMenu(menus, name, options.map(([label]) => label), 0, (place) => {
        this.view.choices[name] = options[place][1];
        this.show();
      });
    }
    this.panels = runs.slice(0, 2).map((_, run) => new Panel(panels, this, run, run > 0));
    this.opener = element(menus, "button", { type: "button", textContent: "Side by side", hidden: true });
    this.opener.addEventListener("click", () => {
      this.panels.push(new Panel(panels, this, this.panels[0].data === runs[1][1] ? 0 : 1, true));
      this.opener.hidden = true;
      this.show();
    });
    Object.assign(bar, { min: start, max: end, step: "any" });
    button.addEventListener("click", () => (this.request === null ? this.play() : this.pause()));
    speeds.addEventListener("change", () => (this.view.speed = Number(speeds.value)));
    bar.addEventListener("input", () => this.seek(Number(bar.value)));
    // After Back, a browser may put the controls as they were, so they are set again from the clock.
    window.addEventListener("pageshow", () => {
      speeds.value = Number(this.view.speed.toPrecision(3));
      this.show();
    });
    window.addEventListener("resize", () => this.show());
  }

  timeText(time) {
    if (this.unit === "clock") return [time / 3600, (time / 60) % 60, time % 60].map((part) => String(Math.floor(part)).padStart(2, "0")).join(":");
    const digits = this.usual >= 2 && this.unit ? 0 : Math.min(Math.max(1 - Math.floor(Math.log10(this.usual)), 0), 12);
    return `${time.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits, roundingMode: digits ? "halfExpand" : "floor" })} ${this.unit}`.trim();
  }

  lengthText(length) {
    const digits = length >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 };
    return `${length.toLocaleString("en", digits)} ${this.unit === "clock" ? "s" : this.unit}`.trim();
  }

  show() {
    for (const panel of this.panels) panel.paint(this.time);
    this.bar.value = this.time;
    this.clock.textContent = this.timeText(this.time);
  }

  seek(time) {
    this.time = Math.min(Math.max(time, this.start), this.end);
    this.show();
  }

  pick(key, time = null) {
    this.view.picked = key;
    if (time !== null) this.pause();
    this.seek(time ?? this.time);
    for (const panel of this.panels) panel.tell();
    this.show();
  }

  close(panel) {
    this.panels.pop();
    panel.box.remove();
    this.opener.hidden = false;
    this.show();
  }

  pause() {
    cancelAnimationFrame(this.request);
    this.request = null;
    this.button.textContent = "Play";
    this.show();
  }

  play() {
    // The end of the bar may be a rounding error short of the end.
    if (this.end - this.time <= 1e-6 * (this.end - this.start)) this.time = this.start;
    let before = performance.now();
    const advance = () => {
      const now = performance.now();
      this.seek(this.time + (Math.min(now - before, 500) / 1000) * this.view.speed); // a hidden tab gets no frames
      before = now;
      if (this.time < this.end) this.request = requestAnimationFrame(advance);
      else this.pause();
    };
    this.button.textContent = "Pause";
    this.request = requestAnimationFrame(advance);
  }
}

function addPlayer(section, script, settings) {
  section.player = new Player(section, script, settings);
}
