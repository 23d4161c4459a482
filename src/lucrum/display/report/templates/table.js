const table = document.getElementById("ranking");
const headers = [...table.tHead.querySelectorAll("th")];
const searchBox = document.getElementById("search");
const groupBox = document.getElementById("group");

// Letters that Unicode does not take apart into a plain one and an accent.
const PLAIN = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", ς: "σ", "’": "'" };

function fold(text) {
  const bare = text.normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "");
  return bare.replace(/[ßæœøłđıς’]/g, (letter) => PLAIN[letter]);
}

const rows = [...table.tBodies[0].rows].map((element) => ({
  element,
  keys: element.dataset.keys.split(","),
  items: [...element.querySelectorAll(".item")].map((item) => {
    const texts = [...item.querySelectorAll("bdi")]; // its name, and its id
    return { texts, folded: texts.map((text) => fold(text.textContent)).join("\n"), marked: false };
  }),
}));
const names = [...new Set(rows.flatMap((row) => row.items.map((item) => item.folded)))];

function sortBy(header) {
  const column = headers.indexOf(header);
  const before = header.getAttribute("aria-sort");
  const ascending = before ? before === "descending" : !header.classList.contains("measure");
  const title = (row) => row.items.map((item) => item.folded).join("\n");
  const compare = header.classList.contains("items")
    ? (a, b) => title(a).localeCompare(title(b), undefined, { numeric: true })
    : (a, b) => a.keys[column] - b.keys[column];
  const empty = (row) => Number(row.keys[column] === "");
  const sorted = [...rows].sort((a, b) => empty(a) - empty(b) || (ascending ? compare(a, b) : compare(b, a)));
  table.tBodies[0].append(...sorted.map((row) => row.element));
  headers.forEach((other) => other.removeAttribute("aria-sort"));
  header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
}

// The words of each product that is asked for. A plus or a comma that is part of a name does not end a product.
function productsIn(query) {
  const split = (text, mark) => (names.some((name) => name.includes(text.trim())) ? [text] : text.split(mark));
  const products = split(fold(query), "+").flatMap((text) => split(text, ","));
  return products.map((text) => text.split(/\s+/).filter(Boolean)).filter((words) => words.length);
}

const holds = (item, words) => words.every((word) => item.folded.includes(word));

// Whether each product has an item of its own. One that finds its item taken asks the taker to move on.
function holdsAll(items, products) {
  const takers = new Map();
  const take = (words, tried) =>
    items.some((item) => {
      if (tried.has(item) || !holds(item, words)) return false;
      tried.add(item);
      return (!takers.has(item) || take(takers.get(item), tried)) && takers.set(item, words);
    });
  return products.every((words) => take(words, new Set()));
}

function highlight(element, words) {
  const letters = element.textContent.match(/\P{M}\p{M}*|\p{M}+/gu) ?? [];
  const folded = letters.map(fold);
  const letterAt = folded.flatMap((piece, letter) => Array(piece.length).fill(letter));
  const text = folded.join("");
  const lit = new Set();
  for (const word of words) {
    for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + 1)) {
      letterAt.slice(at, at + word.length).forEach((letter) => lit.add(letter));
    }
  }
  element.replaceChildren();
  letters.forEach((letter, place) => {
    if (lit.has(place) && !lit.has(place - 1)) element.append(document.createElement("mark"));
    (lit.has(place) ? element.lastChild : element).append(letter);
  });
  element.normalize();
}

function narrow() {
  const products = productsIn(searchBox.value);
  const group = groupBox?.value ?? "";
  for (const row of rows) {
    const shown = (group === "" || row.element.dataset.group === group) && holdsAll(row.items, products);
    row.element.hidden = !shown;
    for (const item of shown ? row.items : []) {
      const words = products.filter((product) => holds(item, product)).flat();
      if (words.length || item.marked) item.texts.forEach((text) => highlight(text, words));
      item.marked = words.length > 0;
    }
    row.element.querySelector("details")?.toggleAttribute("open", !!row.element.querySelector("details mark"));
  }
  const isolated = (text) => `“\u2068${text}\u2069”`;
  const conditions = [
    products.length ? `with ${isolated(searchBox.value.trim())}` : "",
    group ? `in ${isolated(groupBox.selectedOptions[0].text)}` : "",
  ].filter(Boolean);
  const [count, all] = [rows.filter((row) => !row.element.hidden), rows].map((some) => some.length.toLocaleString("en"));
  const status = document.getElementById("matches");
  status.textContent = conditions.length ? `${count} of the ${all} rows on this page: those ${conditions.join(" ")}` : "";
}

headers.forEach((header) => header.querySelector("button")?.addEventListener("click", () => sortBy(header)));
searchBox.addEventListener("input", narrow);
groupBox?.addEventListener("change", narrow);
window.addEventListener("pageshow", narrow); // a browser fills the boxes in again on going back
