const COLOURS = ["#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd", "#8c564b", "#e377c2", "#7f7f7f", "#bcbd22", "#17becf"];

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

function countAt([times, counts], time) {
  return counts[lastAt(times, time)] ?? 0;
}

function placeAt([times, floors], time) {
  const last = lastAt(times, time);
  if (last < 0 || last === times.length - 1) return { floor: floors[Math.max(last, 0)], moving: 0 };
  const share = (time - times[last]) / (times[last + 1] - times[last]);
  const eased = share * share * (3 - 2 * share);
  return { floor: floors[last] + eased * (floors[last + 1] - floors[last]), moving: Math.sign(floors[last + 1] - floors[last]) };
}

function draw(context, width, height, time, { floors, cars, queues }) {
  const [top, left] = [26, 30];
  const storey = (height - top) / floors;
  const shaft = Math.min(72, (0.58 * width - left) / cars.length);
  const landings = left + shaft * cars.length + 10;
  const middleOf = (floor) => height - (floor - 0.5) * storey;
  const write = (text, x, y, colour, align) => {
    Object.assign(context, { fillStyle: colour, textAlign: align });
    context.fillText(text, x, y);
  };
  Object.assign(context, { font: `${Math.min(13, Math.max(storey, 9))}px system-ui, sans-serif`, textBaseline: "middle" });

  for (let floor = 1; floor <= floors; floor++) {
    context.fillStyle = floor % 2 ? "#f1f4f7" : "#fafbfc";
    context.fillRect(left, middleOf(floor) - storey / 2, width - left, storey);
    if (storey >= 12 || floor % 5 === 0 || floor === 1) write(floor, left - 8, middleOf(floor), "#4e5d6c", "right");
  }

  let riding = 0;
  cars.forEach((car, number) => {
    const { floor, moving } = placeAt(car.path, time);
    const [load, colour] = [countAt(car.load, time), COLOURS[number % COLOURS.length]];
    const [x, wide, tall] = [left + (number + 0.12) * shaft, 0.76 * shaft, Math.max(0.86 * storey, 8)];
    const y = middleOf(floor) - tall / 2;
    riding += load;
    context.fillStyle = "#cfd7df";
    context.fillRect(x + wide / 2 - 0.5, top, 1, height - top);
    context.fillStyle = "white";
    context.fillRect(x, y, wide, tall);
    context.fillStyle = `${colour}77`;
    context.fillRect(x, y + tall, wide, (-tall * load) / car.capacity);
    Object.assign(context, { strokeStyle: colour, lineWidth: 2 });
    context.strokeRect(x, y, wide, tall);
    const arrow = wide < 30 ? "" : ["▼ ", "", "▲ "][moving + 1];
    if (wide >= 14) write(`${arrow}${load}`, x + wide / 2, y + tall / 2 + 1, "#1c2733", "center");
  });

  let waiting = 0;
  const half = (width - landings) / 2;
  const radius = Math.min(5, Math.max(0.3 * storey, 2));
  for (const queue of queues) {
    const length = countAt(queue.length, time);
    if (!length) continue;
    const [x, y, colour] = [landings + (queue.up ? half : 0), middleOf(queue.floor), queue.up ? "#1a7f5a" : "#34495e"];
    waiting += length;
    write(`${queue.up ? "▲" : "▼"} ${length}`, x, y + 1, colour, "left");
    const room = Math.floor((half - 46) / (2.5 * radius));
    for (let person = 0; person < Math.min(length, room); person++) {
      context.beginPath();
      context.arc(x + 46 + 2.5 * radius * person, y, radius, 0, 2 * Math.PI);
      context.fill();
    }
  }
  context.font = "13px system-ui, sans-serif";
  write(`${riding} riding`, left, 11, "#1c2733", "left");
  write(`${waiting} waiting`, landings, 11, "#1c2733", "left");
}
