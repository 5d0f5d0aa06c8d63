// Entities flowing through queues and servers. A step is one entity's stay at one place; see `analysis.visits`.

const [TOP, DOT, PITCH, GLIDE_SECONDS] = [12, 4.5, 12, 0.4];
const [BOX_HEIGHT, PILL_HEIGHT, GAP_ACROSS, GAP_DOWN, NARROWEST, WIDEST] = [111, 42, 36, 30, 132, 300];
const [HEADING, MOST_SERVERS, MOST_LAYERS] = [42, 600, 5];

const countText = new Intl.NumberFormat("en").format;
const isWatched = (kind) => kind === "resource" || kind === "store";
const highest = once(([, values]) => values.reduce((most, value) => Math.max(most, value), 0));

// The steps that are drawn, in columns. A time that never comes is Infinity.
const prepared = once((data) => {
  const kept = [...data.steps.who.keys()].filter((step) => !data.steps.note[step]);
  const column = (name) => kept.map((step) => (Number.isNaN(data.steps[name][step]) ? Infinity : data.steps[name][step]));
  const [who, place, start, served, end, leaves] = ["who", "place", "start", "served", "end", "leaves"].map(column);
  const follows = (step) => step > 0 && step < who.length && who[step - 1] === who[step];
  const free = []; // when its entity has ended this step and all before it
  who.forEach((_, step) => free.push(Math.max(end[step], follows(step) ? free[step - 1] : -Infinity)));
  const until = end.map((time, step) => (follows(step + 1) ? Math.max(time, start[step + 1]) : leaves[step] ? free[step] : Infinity));
  const sorted = (times, keeps) => Float64Array.from(times.filter((_, step) => keeps(step))).sort();
  const seat = new Int32Array(who.length);
  const seats = data.stations.map(() => []); // when each server is next free
  for (const step of [...who.keys()].filter((step) => served[step] < Infinity).sort((a, b) => served[a] - served[b])) {
    const own = seats[place[step]];
    const vacant = own.findIndex((time) => time <= served[step]);
    seat[step] = vacant < 0 ? Math.min(own.length, MOST_SERVERS) : vacant;
    own[seat[step]] = end[step];
  }
  return {
    ...{ who, place, start, served, end, free, leaves, follows, seat },
    // Where nothing is watched, the time from one event to the next stands for the wait.
    isQueue: data.stations.map(({ kind }) => isWatched(kind) || !data.stations.some((other) => isWatched(other.kind))),
    during: indexOfSpans(start, until),
    servers: seats.map((own, station) => Math.min(Math.max(own.length, data.capacities[station] ?? 0, highest(data.levels[`${data.names[station]}.scheduled`] ?? [[], []])), MOST_SERVERS)),
    came: sorted(start, (step) => !follows(step)),
    left: sorted(free, (step) => leaves[step]),
    passed: data.stations.map((_, station) => Float64Array.from(data.steps.start.filter((_, step) => data.steps.place[step] === station)).sort()),
    gaveUp: data.stations.map(({ kind }, station) => sorted(end, (step) => kind === "resource" && place[step] === station && served[step] === Infinity)),
  };
});

const heightOf = ({ kind }) => (kind === "event" ? PILL_HEIGHT : kind === "level" ? 58 : BOX_HEIGHT);

// Left to right where there is room, and otherwise from the top down.
function layOut(width, { stations }) {
  const columns = Math.max(...stations.map(({ column }) => column)) + 1;
  const least = Array.from({ length: Math.ceil(columns) }, (_, at) =>
    stations.some(({ column, kind }) => Math.abs(column - at) < 1 && kind !== "event") ? NARROWEST + 20 : 0.6 * NARROWEST);
  const needed = least.reduce((sum, each) => sum + each, 0);
  const stretch = Math.min((width - 32 - GAP_ACROSS * (least.length - 1)) / needed, WIDEST / NARROWEST);
  const boxes = [];
  if (stretch >= 0.9) {
    const lefts = [(width - stretch * needed - GAP_ACROSS * (least.length - 1)) / 2];
    for (const each of least) lefts.push(lefts.at(-1) + stretch * each + GAP_ACROSS);
    for (const station of stations) {
      const [at, h] = [Math.floor(station.column), heightOf(station)];
      const [room, x] = [stretch * least[at], lefts[at] + (station.column - at) * (lefts[at + 1] - lefts[at])];
      const w = station.kind === "event" ? Math.min(room, 150) : room;
      boxes.push({ x: x + (room - w) / 2, y: TOP + station.row * (BOX_HEIGHT + GAP_DOWN / 2) + (BOX_HEIGHT - h) / 2, w, h });
    }
  } else {
    const [most, room] = [Math.max(Math.floor((width - 20) / (NARROWEST + 10)), 1), width - 24];
    const depths = stations.map(({ kind, column }) => (kind === "level" ? columns : column));
    let y = TOP + 8;
    const inOrder = [...stations.keys()].sort((a, b) => depths[a] - depths[b] || stations[a].row - stations[b].row);
    const layers = [...new Set(inOrder.map((at) => depths[at]))].map((depth) => inOrder.filter((at) => depths[at] === depth));
    const wraps = layers.length > MOST_LAYERS && width > 500; // like lines of text, or it would not fit on a screen
    for (const layer of wraps ? [inOrder] : layers) {
      for (let line; (line = layer.splice(0, wraps ? Math.floor(width / 230) : most)).length; y += Math.max(...line.map((at) => boxes[at].h)) + GAP_DOWN) {
        line.forEach((at, place) => {
          const w = Math.min(room / line.length - (wraps ? GAP_ACROSS : 10), stations[at].kind === "event" ? 150 : WIDEST);
          boxes[at] = { x: 12 + ((place + 0.5) * room) / line.length - w / 2, y, w, h: heightOf(stations[at]) };
        });
      }
    }
  }
  return { boxes, isAcross: stretch >= 0.9, height: Math.max(...boxes.map(({ y, h }) => y + h)) + 30 };
}

// A small model on a wide page is enlarged.
const zoomFor = (width, { stations }) => Math.min(Math.max(width / (280 * Math.max(...stations.map(({ column, row }) => Math.max(column, 1.5 * row) + 1))), 1), Math.max(width / 700, 1));

function heightFor(width, data) {
  const zoom = zoomFor(width, data);
  return HEADING + zoom * layOut(width / zoom, data).height;
}

// A curve from one box to another, as its four control points. It swings wide of the boxes if it skips some or goes back.
function curveBetween(from, to, isPageAcross) {
  const isAcross = isPageAcross || from.y === to.y;
  const [along, side, length, breadth] = isAcross ? ["x", "y", "w", "h"] : ["y", "x", "h", "w"];
  const point = (a, b) => ({ [along]: a, [side]: b });
  const [leaves, middles] = [from[along] + from[length], [from, to].map((box) => box[side] + box[breadth] / 2)];
  const gap = to[along] - leaves;
  if (gap > 0 && (gap < 110 || Math.abs(middles[0] - middles[1]) > 60)) {
    return [point(leaves, middles[0]), point(leaves + gap / 2, middles[0]), point(leaves + gap / 2, middles[1]), point(to[along], middles[1])];
  }
  const [first, last] = [from, to].map((box, end) => point(box[along] + box[length] * ((gap > 0 || from === to) === !end ? 0.8 : 0.2), box[side] + (gap > 0 ? 0 : box[breadth])));
  const wide = gap > 0 ? Math.min(first[side], last[side]) - 22 : Math.max(first[side], last[side]) + 34;
  return [first, point(first[along], wide), point(last[along], wide), last];
}

function pointOn([a, b, c, d], share) {
  const weights = [(1 - share) ** 3, 3 * share * (1 - share) ** 2, 3 * share ** 2 * (1 - share), share ** 3];
  const mix = (axis) => weights[0] * a[axis] + weights[1] * b[axis] + weights[2] * c[axis] + weights[3] * d[axis];
  return { x: mix("x"), y: mix("y") };
}

function drawArrow(context, curve) {
  const [a, b, c, d] = curve;
  const angle = Math.atan2(d.y - pointOn(curve, 0.9).y, d.x - pointOn(curve, 0.9).x);
  Object.assign(context, { strokeStyle: "#a9b6c3", lineWidth: 1.5 });
  context.beginPath();
  context.moveTo(a.x, a.y);
  context.bezierCurveTo(b.x, b.y, c.x, c.y, d.x, d.y);
  for (const turn of [-0.45, 0.45]) {
    context.moveTo(d.x, d.y);
    context.lineTo(d.x - 8 * Math.cos(angle + turn), d.y - 8 * Math.sin(angle + turn));
  }
  context.stroke();
}

// Servers fill a grid at the right of a box, and the queue winds away to the left of them.
function furnish(box, servers) {
  const [top, height] = [box.y + 24, box.h - 59];
  let size = 17;
  while (size > 3 && Math.ceil(servers / Math.floor(height / size)) * size > 0.55 * box.w) size -= 1;
  const tall = Math.floor(height / size);
  const left = box.x + box.w - 6 - Math.ceil(servers / tall) * size;
  const long = Math.max(Math.floor((left - box.x - 12) / PITCH), 1);
  const rows = Math.max(Math.floor(height / PITCH), 1);
  const inLine = (turn) => {
    const [row, place] = [Math.floor(turn / long), turn % long];
    return { x: left - 4 - PITCH * ((row % 2 ? long - 1 - place : place) + 0.5), y: top + 2 + PITCH * (row + 0.5) };
  };
  const server = (seat) => ({ x: left + size * (Math.floor(seat / tall) + 0.5), y: top + size * ((seat % tall) + 0.5) });
  return { size, room: long * rows, server, inLine, middle: { x: box.x + box.w / 2, y: box.y + box.h / 2 } };
}

function drawStation(context, box, parts, station, figures) {
  const { kind, name } = station;
  Object.assign(context, { fillStyle: kind === "event" ? "#eef1f4" : "#f8fafc", strokeStyle: "#8496a7", lineWidth: 1 });
  context.beginPath();
  context.roundRect(box.x + 0.5, box.y + 0.5, box.w, box.h, kind === "event" ? 16 : 6);
  context.fill();
  context.stroke();
  const [x, align] = kind === "event" ? [parts.middle.x, "center"] : [box.x + 8, "left"];
  write(context, name, x, box.y + 14, { weight: "600", align, room: box.w - 14 });
  [figures.caption, figures.losses].forEach((text, line) => {
    if (text) write(context, text, x, box.y + box.h - 11 - 14 * line, { colour: FAINT_INK, size: 12, align, room: box.w - 12, isWhole: true });
  });
  context.fillStyle = "#dde5ed";
  for (let seat = 0; seat < figures.servers; seat++) {
    const { x, y } = parts.server(seat);
    context.fillRect(x - parts.size / 2 + 0.5, y - parts.size / 2 + 0.5, parts.size - 1, parts.size - 1);
  }
  if (kind !== "level") return;
  context.fillRect(box.x + 8, box.y + 26, box.w - 16, 10);
  context.fillStyle = WAIT_COLOURS[0];
  context.fillRect(box.x + 8, box.y + 26, (box.w - 16) * figures.share, 10);
}

function figuresOf(station, at, time, data, waiting, busy) {
  const flow = prepared(data);
  const count = (times) => countText(lastAt(times, time) + 1);
  const levelOf = (what) => {
    const series = data.levels[`${station.name}.${what}`];
    return series?.[1][lastAt(series[0], time)];
  };
  if (station.kind === "level") {
    const [series, level] = [data.levels[`${station.name}.level`] ?? [[], []], levelOf("level") ?? 0];
    return { caption: level.toLocaleString("en", { maximumSignificantDigits: 5 }), share: Math.max(level / (highest(series) || 1), 0) };
  }
  if (station.kind === "event") return { caption: `${count(flow.passed[at])} so far` };
  if (station.kind !== "resource") return { caption: `${countText(waiting)} here` };
  const gaveUp = flow.gaveUp[at][0] <= time && `${count(flow.gaveUp[at])} gave up`;
  const [scheduled, down] = [levelOf("scheduled"), levelOf("down")];
  const staff = `${busy} busy${scheduled === undefined ? "" : ` of ${scheduled}`}`;
  const losses = [gaveUp, down && `${down} down`].filter(Boolean).join(", ");
  const servers = Math.min((scheduled ?? Infinity) - (down ?? 0), flow.servers[at]); // the others are off shift
  return { caption: `${countText(waiting)} waiting, ${staff}`, losses, servers };
}

function draw(context, width, height, clock, data, view) {
  const time = Math.min(clock, data.end);
  const flow = prepared(data);
  const { who, place, start, served, end, free, follows } = flow;
  const zoom = zoomFor(width, data);
  const { boxes, isAcross } = layOut(width / zoom, data);
  const parts = boxes.map((box, at) => furnish(box, flow.servers[at]));
  const glide = view.isPlaying ? GLIDE_SECONDS * view.speed : 0; // at rest, everyone is where the log has them
  const recent = flow.during(time - glide, time);
  const [waiting, busy] = [boxes.map(() => 0), boxes.map(() => 0)];
  const turns = new Map();
  for (const step of recent) {
    if (end[step] > time && served[step] <= time) busy[place[step]]++;
    else if (end[step] > time) turns.set(step, waiting[place[step]]++);
  }

  const [came, left] = [flow.came, flow.left].map((times) => lastAt(times, time) + 1);
  const counts = [came, came - left, left].map(countText);
  write(context, `${counts[0]} came, ${counts[1]} inside, ${counts[2]} left${clock > data.end + glide ? "; ended" : ""}`, 0, 11);
  if (data.long) drawWaitKey(context, 0, 30, data.long, view);
  context.transform(zoom, 0, 0, zoom, 0, HEADING);
  data.links.forEach(([from, to], rank) => {
    context.globalAlpha = rank < 2 * boxes.length ? 1 : 0.2; // the busiest come first
    drawArrow(context, curveBetween(boxes[from], boxes[to], isAcross));
  });
  context.globalAlpha = 1;
  data.stations.forEach((station, at) => drawStation(context, boxes[at], parts[at], station, figuresOf(station, at, time, data, waiting[at], busy[at])));

  const outside = (step, way) => {
    const [{ middle }, { w, h }] = [parts[place[step]], boxes[place[step]]];
    return isAcross ? { x: middle.x + way * (w / 2 + 26), y: middle.y } : { x: middle.x, y: middle.y + way * (h / 2 + 20) };
  };
  const lastSpot = (step) => {
    const own = parts[place[step]];
    return served[step] < Infinity ? own.server(flow.seat[step]) : end[step] > start[step] ? own.inLine(0) : own.middle;
  };
  // Where it was before `since`, and the places that it passed at that very moment.
  const wayTo = (step, since) => {
    if (start[step] < since) return [served[step] === since ? parts[place[step]].inLine(0) : lastSpot(step)];
    const way = [];
    for (; follows(step) && start[step] === since && way.length < 8; step--) {
      way.unshift(free[step - 1] < since ? outside(step, -1) : lastSpot(step - 1));
    }
    return start[step] === since ? [outside(step, -1), ...way] : way;
  };
  const along = (way, share) => {
    const [leg, rest] = [Math.floor(share * (way.length - 1)), (share * (way.length - 1)) % 1];
    const [from, to] = [way[leg], way[leg + 1] ?? way[leg]];
    return { x: from.x + rest * (to.x - from.x), y: from.y + rest * (to.y - from.y) };
  };

  for (const step of recent) {
    const [own, label] = [parts[place[step]], data.labels[who[step]]];
    const [isPicked, hasGoneOn] = [label === view.picked, follows(step + 1) && start[step + 1] <= time];
    let [spot, radius, opacity] = [null, DOT, hasGoneOn ? 0.35 : 1]; // faint where it only keeps a place
    if (end[step] > time) {
      const isServed = served[step] <= time;
      if (!isServed && turns.get(step) >= own.room && !isPicked) continue;
      const since = isServed ? served[step] : start[step];
      spot = isServed ? own.server(flow.seat[step]) : own.inLine(Math.min(turns.get(step), own.room - 1));
      if (isServed) radius = Math.min(DOT, 0.4 * own.size);
      if (time - since < glide && !hasGoneOn) spot = along([...wayTo(step, since), spot], (time - since) / glide);
    } else if (hasGoneOn || free[step] > time) {
      continue;
    } else if (follows(step + 1)) {
      const share = (time - free[step]) / (start[step + 1] - free[step]);
      spot = pointOn(curveBetween(boxes[place[step]], boxes[place[step + 1]], isAcross), share);
    } else {
      const share = Math.min((time - free[step]) / glide, 1);
      spot = along([...(start[step] === free[step] ? wayTo(step, free[step]) : []), lastSpot(step), outside(step, 1)], share);
      opacity = 1 - flow.leaves[step] * share ** 3;
    }
    context.globalAlpha = opacity;
    const wait = flow.isQueue[place[step]] ? Math.min(time, served[step], end[step]) - start[step] : 0;
    drawPerson(context, spot.x, spot.y, radius, waitColour(wait, data.long), isPicked);
    context.globalAlpha = 1;
    view.target(label, zoom * spot.x, HEADING + zoom * spot.y);
  }
  boxes.forEach((box, at) => {
    const unseen = waiting[at] - parts[at].room;
    if (unseen > 0) write(context, `+${countText(unseen)}`, box.x + box.w - 6, box.y + 14, { align: "right", colour: WAIT_COLOURS[2], weight: "600" });
  });
}

function longestWaits(data) {
  const { who, place, start, served, end, isQueue } = prepared(data);
  return [...who.keys()].filter((step) => isQueue[place[step]]).flatMap((step) => {
    const length = Math.min(served[step], end[step], data.end) - start[step];
    const [key, time] = [data.labels[who[step]], start[step] + 0.99 * length];
    return length > 0 ? [{ key, time, length, label: `entity ${key} at ${data.names[place[step]]}` }] : [];
  });
}

function historyOf(key, data, view) {
  const [entity, rows] = [data.labels.indexOf(key), []];
  const { who, place, start, served, end, note } = data.steps;
  for (let step = who.indexOf(entity); step >= 0; step = who.indexOf(entity, step + 1)) {
    const [name, kind] = [data.names[place[step]], note[step] ? "event" : data.stations[place[step]].kind];
    const after = (from, to) => `after ${view.lengthText(to - from)}`;
    const waits = kind === "resource" && served[step] !== start[step];
    if (kind === "resource") {
      if (waits) rows.push([start[step], `joins the queue for ${name}`]);
      if (served[step] >= start[step]) rows.push([served[step], `starts at ${name}, ${waits ? `${after(start[step], served[step])} of waiting` : "with no wait"}`]);
    } else rows.push([start[step], kind === "store" ? `is put in ${name}` : name]);
    if (!isWatched(kind)) continue;
    if (Number.isNaN(end[step])) rows.push([data.end, `is still at ${name} at the end`]);
    else if (served[step] >= start[step]) rows.push([end[step], `leaves ${name}, ${after(served[step], end[step])} there`]);
    else rows.push([end[step], `${kind === "store" ? "is taken from" : "gives up on"} ${name}, ${after(start[step], end[step])}`]);
  }
  return { title: `Entity ${key}${rows.length ? "" : " does not appear in this run"}`, rows: rows.sort(([a], [b]) => a - b) };
}
