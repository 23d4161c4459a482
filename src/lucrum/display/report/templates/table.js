const table = document.getElementById("itemsets");
const headers = [...table.tHead.rows[0].cells];
const rows = [...table.tBodies[0].rows].map((element) => ({
  element,
  names: [...element.querySelectorAll(".name")].map((name) => name.textContent.toLowerCase()).join("\n"),
}));

function sortBy(header) {
  const column = header.cellIndex;
  const before = header.getAttribute("aria-sort");
  const ascending = before ? before === "descending" : column < 2; // amounts start with the largest
  const key = (row) => Number(row.element.cells[column].dataset.key);
  const compare = header.classList.contains("items")
    ? (a, b) => a.names.localeCompare(b.names, undefined, { numeric: true })
    : (a, b) => key(a) - key(b);
  const sorted = [...rows].sort((a, b) => (ascending ? compare(a, b) : compare(b, a)));
  table.tBodies[0].append(...sorted.map((row) => row.element));
  headers.forEach((other) => other.removeAttribute("aria-sort"));
  header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
}

function search(text) {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  rows.forEach((row) => (row.element.hidden = !words.every((word) => row.names.includes(word))));
  const matches = rows.filter((row) => !row.element.hidden).length;
  document.getElementById("matches").textContent = words.length ? `${matches} of the ${rows.length} on this page` : "";
}

headers.forEach((header) => header.addEventListener("click", () => sortBy(header)));
document.getElementById("search").addEventListener("input", (event) => search(event.target.value));
