// The shafts and landings, and a diagram of floor against time that moves under a cursor.

const COLOURS = ["#1f77b4", "#7b52ab", "#2ca02c", "#17becf", "#8c564b", "#e377c2", "#555555", "#9a9b12"];
const [LONG_WAIT, HEADING, MARGIN, AXIS, SIDE_BY_SIDE] = [60, 44, 30, 24, 900];

const prepared = once(({ passengers }) => {
  const [board, alight] = [passengers.board, passengers.alight].map((times) => times.map((time) => (Number.isNaN(time) ? Infinity : time)));
  return { ...passengers, board, alight, waiting: indexOfSpans(passengers.arrive, board), riding: indexOfSpans(board, alight) };
});

// The log has the times at which a car leaves and stops. Between them it speeds up and slows down.
function placeAt([times, floors], time) {
  const last = lastAt(times, time);
  if (last < 0 || last === times.length - 1) return { floor: floors[Math.max(last, 0)], moving: 0 };
  const share = (time - times[last]) / (times[last + 1] - times[last] || 1);
  const eased = share * share * (3 - 2 * share);
  return { floor: floors[last] + eased * (floors[last + 1] - floors[last]), moving: Math.sign(floors[last + 1] - floors[last]) };
}

function towerHeight(width, { floors }) {
  return Math.min(Math.max((width < SIDE_BY_SIDE ? 26 : 40) * floors, 150), Math.max(width < SIDE_BY_SIDE ? 300 : 440, 10 * floors), 1100);
}

function heightFor(width, data) {
  return HEADING + (towerHeight(width, data) + AXIS) * (width < SIDE_BY_SIDE ? 2 : 1);
}

// Stripes the floors of a box, and gives the height of a floor's middle.
function drawFloors(context, { x, y, w, h }, floors) {
  const storey = h / floors;
  const middleOf = (floor) => y + h - (floor - 0.5) * storey;
  for (let floor = 1; floor <= floors; floor++) {
    context.fillStyle = floor % 2 ? "#f1f4f7" : "#fafbfc";
    context.fillRect(x, middleOf(floor) - storey / 2, w, storey);
    if (storey >= 13 || floor % 5 === 0 || floor === 1) write(context, floor, x - 6, middleOf(floor), { colour: FAINT_INK, align: "right", size: 12 });
  }
  return middleOf;
}

function drawTower(context, box, time, data, view) {
  const [trips, middleOf, storey] = [prepared(data), drawFloors(context, box, data.floors), box.h / data.floors];
  const shaft = Math.min(64, (0.6 * box.w) / data.cars.length);
  const [landings, size] = [box.x + shaft * data.cars.length + 8, Math.min(13, Math.max(storey, 9))];
  const [riding, waiting] = [trips.riding(time), trips.waiting(time)];

  data.cars.forEach((car, number) => {
    const { floor, moving } = placeAt(car.path, time);
    const [riders, colour] = [riding.filter((trip) => trips.car[trip] === number), COLOURS[number % COLOURS.length]];
    const [x, wide, tall] = [box.x + (number + 0.12) * shaft, 0.76 * shaft, Math.max(0.86 * storey, 8)];
    const [y, hasPicked] = [middleOf(floor) - tall / 2, riders.some((trip) => trips.number[trip] === view.picked)];
    context.fillStyle = "#cfd7df";
    context.fillRect(x + wide / 2 - 0.5, box.y, 1, box.h);
    context.fillStyle = "white";
    context.fillRect(x, y, wide, tall);
    context.fillStyle = `${colour}77`;
    context.fillRect(x, y + tall, wide, (-tall * riders.length) / car.capacity);
    Object.assign(context, { strokeStyle: hasPicked ? "black" : colour, lineWidth: hasPicked ? 4 : Math.min(2, wide / 5) });
    context.strokeRect(x, y, wide, tall);
    const arrow = wide < 34 ? "" : ["▼ ", "", "▲ "][moving + 1];
    if (wide >= 14) write(context, `${arrow}${riders.length}`, x + wide / 2, y + tall / 2 + 1, { align: "center", size });
  });

  const queues = new Map(); // by floor, and negative for those going down
  for (const trip of waiting) {
    const landing = trips.origin[trip] * Math.sign(trips.destination[trip] - trips.origin[trip]);
    (queues.get(landing) ?? queues.set(landing, []).get(landing)).push(trip);
  }
  const radius = Math.min(4.5, Math.max(0.28 * storey, 2));
  for (const [landing, queue] of queues) {
    const [whole, isShared] = [box.x + box.w - landings, queues.has(-landing)];
    const [x, y] = [landings + (isShared && landing > 0 ? whole / 2 : 0), middleOf(Math.abs(landing))];
    write(context, `${landing > 0 ? "▲" : "▼"}${queue.length}`, x, y + 1, { size });
    const first = x + context.measureText(`▲${queue.length}`).width + 2 * radius + 2;
    const room = Math.max(Math.floor((x + whole / (isShared ? 2 : 1) - first) / (2.6 * radius)), 1);
    queue.slice(0, room).forEach((trip, place) => {
      const spot = first + 2.6 * radius * place;
      drawPerson(context, spot, y, radius, waitColour(time - trips.arrive[trip], LONG_WAIT), trips.number[trip] === view.picked);
      view.target(trips.number[trip], spot, y);
    });
  }
  write(context, `${riding.length} riding`, box.x, 10);
  write(context, `${waiting.length} waiting`, box.x + 100, 10);
}

function drawDiagram(context, box, time, data, view) {
  const [trips, middleOf, span] = [prepared(data), drawFloors(context, box, data.floors), view.choices.Diagram];
  const [from, to] = [time - 0.7 * span, time + 0.3 * span];
  const xOf = (moment) => box.x + (box.w * (Math.min(moment, to + span) - from)) / span;
  const tick = [10, 30, 60, 120, 300, 600, 1200, 1800].find((seconds) => (box.w * seconds) / span > 62) ?? 3600;
  for (let moment = Math.max(Math.ceil(from / tick), 0) * tick; moment < to - tick / 3; moment += tick) {
    write(context, view.timeText(moment).slice(0, tick < 60 ? 8 : 5), xOf(moment), box.y + box.h + 11, { colour: FAINT_INK, align: "center", size: 11 });
  }
  context.save();
  context.beginPath();
  context.rect(box.x, box.y, box.w, box.h);
  context.clip();
  const thick = Math.min(8, (0.6 * box.h) / data.floors);
  const waitOf = (trip) => trips.board[trip] - trips.arrive[trip];
  const isPicked = (trip) => trips.number[trip] === view.picked;
  const bars = new Map(); // of those that would cover the same pixels, only the longest wait is drawn
  for (const trip of trips.waiting(from, to)) {
    const [left, right] = [Math.max(xOf(trips.arrive[trip]), box.x), Math.min(xOf(trips.board[trip]), box.x + box.w)];
    const spot = isPicked(trip) ? -1 : 1e6 * trips.origin[trip] + 1e3 * Math.round(left / 3) + Math.round(right / 3);
    if (!bars.has(spot) || waitOf(trip) > waitOf(bars.get(spot)[0])) bars.set(spot, [trip, left, middleOf(trips.origin[trip]) - thick / 2, right - left, thick]);
  }
  Object.assign(context, { strokeStyle: "black", lineWidth: 2 });
  for (const [trip, ...bar] of [...bars.values()].sort(([a], [b]) => isPicked(a) - isPicked(b) || waitOf(a) - waitOf(b))) {
    context.fillStyle = waitColour(waitOf(trip), LONG_WAIT) + (waitOf(trip) < LONG_WAIT / 2 ? "40" : "a0");
    context.fillRect(...bar);
    if (isPicked(trip)) context.strokeRect(...bar);
    view.target(trips.number[trip], ...bar);
  }
  data.cars.forEach(({ path: [times, floors] }, number) => {
    const [first, last] = [Math.max(lastAt(times, from), 0), Math.min(lastAt(times, to) + 1, times.length - 1)];
    context.beginPath();
    context.moveTo(Math.min(xOf(times[first]), box.x), middleOf(floors[first]));
    context.lineTo(xOf(times[first]), middleOf(floors[first]));
    for (let mark = first + 1; mark <= last; mark++) {
      const [x0, x1, y0, y1] = [xOf(times[mark - 1]), xOf(times[mark]), middleOf(floors[mark - 1]), middleOf(floors[mark])];
      context.bezierCurveTo((2 * x0 + x1) / 3, y0, (x0 + 2 * x1) / 3, y1, x1, y1);
    }
    context.lineTo(Math.max(xOf(times[last]), box.x + box.w), middleOf(floors[last])); // parked since
    Object.assign(context, { strokeStyle: COLOURS[number % COLOURS.length], lineWidth: span > 600 || data.cars.length > 8 ? 1 : 1.8 });
    context.stroke();
  });
  context.restore();
  context.fillStyle = "black";
  context.fillRect(xOf(time) - 0.5, box.y - 4, 1.5, box.h + 4);
}

function draw(context, width, height, time, data, view) {
  const [h, isBeside] = [towerHeight(width, data), width >= SIDE_BY_SIDE];
  const w = (isBeside ? width / 2 - 6 : width) - MARGIN;
  drawWaitKey(context, MARGIN, 30, LONG_WAIT, view);
  drawTower(context, { x: MARGIN, y: HEADING, w, h }, time, data, view);
  drawDiagram(context, { x: width - w, y: HEADING + (isBeside ? 0 : h + AXIS), w, h }, time, data, view);
}

function longestWaits(data) {
  const { number, arrive, board, origin } = prepared(data);
  return number.flatMap((key, trip) => {
    const length = board[trip] - arrive[trip];
    return length < Infinity ? [{ key, length, time: arrive[trip] + 0.99 * length, label: `passenger ${key} on floor ${origin[trip]}` }] : [];
  });
}

function historyOf(key, data, view) {
  const { number, arrive, board, alight, origin, destination, car } = prepared(data);
  const trip = number.indexOf(key);
  const rows = [
    [arrive[trip], `arrives on floor ${origin[trip]}, for floor ${destination[trip]}`],
    [board[trip], `boards car ${car[trip]}, after ${view.lengthText(board[trip] - arrive[trip])} of waiting`],
    [alight[trip], `gets out, after ${view.lengthText(alight[trip] - arrive[trip])} in all`],
  ];
  return { title: `Passenger ${key}${trip < 0 ? " does not appear in this run" : ""}`, rows: rows.filter(([time]) => time < Infinity) };
}
