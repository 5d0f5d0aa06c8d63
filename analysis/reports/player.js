"use strict";

function addPlayer(section, draw, { start, end, speed, unit, data }) {
  const [canvas, button, speeds, bar, shownTime] = ["canvas", "button", "select", "input", "output"].map(
    (tag) => section.querySelector(tag),
  );
  const usual = speed ?? Number(((end - start) / 60).toPrecision(1));
  let time = start;
  let request = null; // for the next frame, while it plays

  function timeText() {
    if (unit !== "clock") return `${Number(time.toPrecision(6)).toFixed(usual < 1 ? 2 : 0)} ${unit}`.trim();
    const parts = [time / 3600, (time / 60) % 60, time % 60];
    return parts.map((part) => String(Math.floor(part)).padStart(2, "0")).join(":");
  }

  function show() {
    const [width, height, scale] = [canvas.clientWidth, canvas.clientHeight, window.devicePixelRatio];
    [canvas.width, canvas.height] = [width * scale, height * scale]; // which also clears it
    const context = canvas.getContext("2d");
    context.scale(scale, scale);
    draw(context, width, height, time, data);
    bar.value = time;
    shownTime.textContent = timeText();
  }

  function pause() {
    cancelAnimationFrame(request);
    request = null;
    button.textContent = "Play";
  }

  function play() {
    if (time >= end) time = start;
    let before = performance.now();
    const advance = () => {
      const now = performance.now();
      time = Math.min(time + (Math.min(now - before, 500) / 1000) * speeds.value, end); // a hidden tab gets no frames
      before = now;
      show();
      if (time < end) request = requestAnimationFrame(advance);
      else pause();
    };
    button.textContent = "Pause";
    request = requestAnimationFrame(advance);
  }

  for (const factor of [0.1, 0.25, 0.5, 1, 2, 5, 20]) {
    const rate = Number((usual * factor).toPrecision(3));
    speeds.add(new Option(unit === "clock" ? `${rate}×` : `${factor}×`, rate, factor === 1, factor === 1));
  }
  Object.assign(bar, { min: start, max: end, step: "any" });
  button.addEventListener("click", () => (request === null ? play() : pause()));
  bar.addEventListener("input", () => {
    time = Number(bar.value);
    show();
  });
  window.addEventListener("resize", show);
  window.addEventListener("load", show);
}
