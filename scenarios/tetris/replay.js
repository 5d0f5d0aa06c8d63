const COLOURS = { I: "#56b4e9", O: "#f0c929", T: "#b07cc6", S: "#4cb27a", Z: "#e0604f", L: "#e69f00", J: "#4a77c4", "#": "#9aa5b1" };
const LANDS_AT = 0.6; // of a piece's unit of time; any full rows show for the rest
const HEADING = 30;

function draw(context, width, height, time, data) {
  const number = Math.min(Math.floor(time) - data.first, data.frames.length - 1);
  const frame = data.frames[number];
  const size = Math.min((width - 4) / data.width, (height - HEADING - 4) / data.height, 48);
  const [left, floor] = [(width - size * data.width) / 2, HEADING + size * data.height];
  const gap = size > 8 ? 1 : 0;

  function fill(column, row, colour, columns = 1) {
    context.fillStyle = colour;
    context.fillRect(left + column * size + gap, floor - (row + 1) * size + gap, columns * size - gap, size - gap);
  }

  context.fillStyle = "#f1f3f5";
  context.fillRect(left, HEADING, size * data.width, size * data.height);
  frame.rows.forEach((cells, row) => [...cells].forEach((cell, x) => cell !== "." && fill(x, row, COLOURS[cell])));
  if (frame.piece) {
    const still = Math.max(1 - (time % 1) / LANDS_AT, 0);
    const above = Math.round(still * (data.height - 1 - Math.max(...frame.cells.map(([, row]) => row))));
    for (const [column, row] of frame.cells) fill(column, row + above, COLOURS[frame.piece]);
    if (still === 0) for (const row of frame.full) fill(0, row, "#ffffffb0", data.width);
  }
  context.strokeStyle = "#495057";
  context.strokeRect(left, HEADING, size * data.width + gap, size * data.height + gap);

  const lines = `${frame.lines.toLocaleString("en")} line${frame.lines === 1 ? "" : "s"}`;
  Object.assign(context, { fillStyle: "#212529", font: "16px sans-serif", textAlign: "center" });
  context.fillText(frame.piece ? lines : `${lines}. ${data.ending}`, width / 2, HEADING - 10);
}
