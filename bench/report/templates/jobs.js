"use strict";
// One page of rows is in the document at a time, so that large runs stay quick.
const PAGE_ROWS = 100;
const element = (id) => document.getElementById(id);
const data = JSON.parse(element("job-data").textContent);
const table = element("job-table");
const collator = new Intl.Collator("en", { numeric: true });
const jobs = data.rows.map((cells) => ({
  cells,
  text: cells.slice(0, data.names).join(" ").toLowerCase(),
}));
let matching = jobs;
let first = 0;

function show() {
  const body = table.tBodies[0];
  const page = matching.slice(first, first + PAGE_ROWS);
  body.replaceChildren();
  for (const job of page) {
    const row = body.insertRow();
    job.cells.forEach((value, column) => {
      const cell = row.insertCell();
      if (data.header[column] === "Key" && Object.hasOwn(data.logs, value)) {
        const link = { href: data.logs[value], textContent: value, title: "The solver's log" };
        cell.append(Object.assign(document.createElement("a"), link));
      } else {
        cell.textContent = value ?? "";
      }
      cell.classList.toggle("number", column >= data.names);
    });
  }
  element("shown").textContent = page.length
    ? `${first + 1} to ${first + page.length} of ${matching.length}`
    : "No job matches";
  element("previous").disabled = first === 0;
  element("next").disabled = first + PAGE_ROWS >= matching.length;
}

function filter() {
  // A verdict matches whole, or "sat" would find every "unsat".
  const verdict = data.header.indexOf("Verdict");
  const verdicts = new Set(jobs.map((job) => job.cells[verdict].split(" ")[0]));
  const matches = (job, word) =>
    verdicts.has(word) ? job.cells[verdict].startsWith(word) : job.text.includes(word);
  const words = element("filter").value.toLowerCase().split(/\s+/);
  matching = jobs.filter((job) => words.every((word) => matches(job, word)));
  first = 0;
  show();
}

function sortBy(heading, column) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const compare = column < data.names ? collator.compare : (a, b) => a - b;
  jobs.sort((one, other) => {
    const [a, b] = [one.cells[column], other.cells[column]];
    // Empty cells go last in both directions.
    return a === null || b === null ? (a === null) - (b === null) : sign * compare(a, b);
  });
  filter();
}

data.header.forEach((name, column) => {
  const heading = table.tHead.rows[0].appendChild(document.createElement("th"));
  heading.classList.toggle("number", column >= data.names);
  heading.appendChild(document.createElement("button")).textContent = name;
  heading.addEventListener("click", () => sortBy(heading, column));
});
element("filter").addEventListener("input", filter);
for (const [id, step] of [["previous", -PAGE_ROWS], ["next", PAGE_ROWS]]) {
  element(id).addEventListener("click", () => {
    first += step;
    show();
  });
}
show();
