// Sorting, filtering and copying. Every page is complete without this file.
"use strict";

const FEWEST_TO_FILTER = 3;
const collator = new Intl.Collator("en", { numeric: true });

function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

// Numbers by value, text naturally, and empty cells last whichever way the column is sorted.
function sortRows(body, column, direction) {
  const keyed = [...body.rows].map((row) => {
    const cell = row.cells[column];
    return { row, key: (cell.dataset.value ?? cell.textContent).trim() };
  });
  keyed.sort(({ key: a }, { key: b }) => {
    if (a === "" || b === "") return (a === "") - (b === "");
    const difference = Number(a) - Number(b);
    return direction * (Number.isNaN(difference) ? collator.compare(a, b) : difference);
  });
  for (const { row } of keyed) body.append(row);
}

function makeSortable(table) {
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => {
    const button = element("button", { type: "button", title: "Sort" });
    button.append(...heading.childNodes);
    heading.append(button);
    button.addEventListener("click", () => {
      const ascending = heading.getAttribute("aria-sort") !== "ascending";
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
      sortRows(table.tBodies[0], column, ascending ? 1 : -1);
    });
  });
}

// Shows the items that hold every word typed.
function addFilter(before, items) {
  if (items.length < FEWEST_TO_FILTER) return;
  const input = element("input", { type: "search", placeholder: "Filter" });
  input.setAttribute("aria-label", "Filter");
  const count = element("output");
  const box = element("div", { className: "filter" });
  box.append(input, count);
  before.before(box);
  input.addEventListener("input", () => {
    const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
    for (const item of items) {
      const text = item.textContent.toLowerCase();
      item.hidden = !words.every((word) => text.includes(word));
    }
    count.value = words.length ? `${items.filter((item) => !item.hidden).length} of ${items.length}` : "";
  });
}

function addCopyButton(box) {
  const button = element("button", { type: "button", textContent: "Copy" });
  const command = box.firstElementChild;
  button.addEventListener("click", async () => {
    getSelection().selectAllChildren(command);
    try {
      await navigator.clipboard.writeText(command.textContent);
      button.textContent = "Copied";
    } catch {
      // Pages served over plain HTTP have no clipboard.
      button.textContent = "Selected";
    }
  });
  box.append(button);
}

for (const table of document.querySelectorAll("table")) {
  if (table.tHead) makeSortable(table);
  addFilter(table.parentElement, [...table.tBodies[0].rows]);
}
for (const cards of document.querySelectorAll(".filtered")) addFilter(cards, [...cards.children]);
for (const box of document.querySelectorAll(".replay")) addCopyButton(box);
