"use strict";

// A cell sorts by the number or the time of day that it begins with, or else by its text.
function sortKey(text) {
  const clock = /^(\d+):(\d\d)(?::(\d\d))?$/.exec(text);
  if (clock) return 3600 * clock[1] + 60 * clock[2] + Number(clock[3] ?? 0);
  const number = parseFloat(text.replace(/^</, "").replaceAll(",", "").replace("∞", "Infinity"));
  if (!Number.isNaN(number) && !/^\d{4}-\d\d-/.test(text)) return number;
  return text === "—" || text === "" ? null : text;
}

// The first click sorts upwards, the second downwards, and the third puts the rows back. Gaps always come last.
function addSorting(table) {
  const [headings, rows] = [[...table.tHead.rows[0].cells], [...table.tBodies[0].rows]];
  const texts = new Intl.Collator(undefined, { numeric: true });
  headings.forEach((heading, column) =>
    heading.addEventListener("click", () => {
      const way = { null: 1, ascending: -1, descending: 0 }[heading.getAttribute("aria-sort")];
      for (const other of headings) other.removeAttribute("aria-sort");
      if (way) heading.setAttribute("aria-sort", way > 0 ? "ascending" : "descending");
      const keyed = rows.map((row) => [sortKey(row.cells[column].textContent), row]);
      const order = (a, b) => (typeof a === "number" && typeof b === "number" ? (a > b) - (a < b) : texts.compare(a, b));
      if (way) keyed.sort(([a], [b]) => (a === null || b === null ? (a === null) - (b === null) : way * order(a, b)));
      table.tBodies[0].append(...keyed.map(([, row]) => row));
    }),
  );
}

// The names of the rows stay in sight, as many of their columns as leave room for the figures.
function pinNames(table, room) {
  const widths = [...table.tHead.rows[0].cells].slice(0, table.dataset.names).map((cell) => cell.offsetWidth);
  const lefts = widths.map((_, column) => widths.slice(0, column).reduce((sum, width) => sum + width, 0));
  const count = table.offsetWidth > room ? widths.filter((width, at) => lefts[at] + width <= 0.62 * room).length : 0;
  for (const row of table.rows) {
    lefts.forEach((left, column) => {
      row.cells[column].classList.toggle("pinned", column < count);
      row.cells[column].classList.toggle("edge", column === count - 1);
      row.cells[column].style.left = column < count ? `${left}px` : "";
    });
  }
}

// A phone draws no scroll bars, so a line says what is out of sight.
function sayWhatIsHidden(box) {
  const [table, frame] = [box.querySelector("table"), box.getBoundingClientRect()];
  const beyond = (cells, side) => [...cells].filter((cell) => cell.getBoundingClientRect()[side] > frame[side] + 8).length;
  const more = (count, noun, arrow) => (count ? `${count} more ${noun}${count > 1 ? "s" : ""} ${arrow}` : "");
  const parts = table
    ? [more(beyond(table.tBodies[0].rows, "bottom"), "row", "↓"), more(beyond(table.rows[0].cells, "right"), "column", "→")]
    : [box.scrollLeft + box.clientWidth < box.scrollWidth - 2 ? "more to the right →" : ""];
  box.previousElementSibling.hidden = box.scrollWidth <= box.clientWidth + 8 && box.scrollHeight <= box.clientHeight + 8;
  box.previousElementSibling.textContent = parts.filter(Boolean).join(", ") || "\u00a0";
}

function fitToWindow() {
  for (const box of document.querySelectorAll(".scroll")) {
    if (box.firstElementChild.tagName === "TABLE") pinNames(box.firstElementChild, box.clientWidth);
    sayWhatIsHidden(box);
  }
}

window.addEventListener("DOMContentLoaded", () => {
  let unpaired = null; // a half-width section that has no neighbour yet
  for (const section of [...document.querySelector("main").children, null]) {
    const isHalf = section?.matches("section:not(.wide)");
    if (!isHalf) unpaired?.classList.add("alone");
    unpaired = isHalf && !unpaired ? section : null;
  }
  document.querySelectorAll(".table table").forEach(addSorting);
  for (const box of document.querySelectorAll(".scroll")) box.addEventListener("scroll", () => sayWhatIsHidden(box));
  if (window.frameElement) {
    // In a notebook the frame grows to fit, and a link must not load the notebook's own address.
    new ResizeObserver(() => (window.frameElement.style.height = `${document.body.offsetHeight + 2}px`)).observe(document.body);
    for (const link of document.querySelectorAll("nav a")) {
      link.addEventListener("click", (click) => {
        click.preventDefault();
        document.querySelector(link.getAttribute("href")).scrollIntoView();
      });
    }
  }
});
window.addEventListener("load", fitToWindow);
window.addEventListener("resize", fitToWindow);
