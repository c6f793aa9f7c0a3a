// The table of series. Only one page of rows is ever in the document, and user text only ever
// goes through textContent.
const PAGE = 15;
const HEIGHT = 999;
const data = JSON.parse(document.getElementById("data").textContent);
const headers = [...document.querySelectorAll("#series th")];
const search = document.getElementById("search");
const byName = new Intl.Collator(undefined, { numeric: true }).compare;
const view = { column: 2 + data.best, descending: true, page: 0, chosen: data.rows[0] };

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function shape(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

function formatted(value, column, numbers) {
  if (value === null) return "n/a";
  if (column === 0) return value;
  return column === numbers.length - 1 ? `${Math.round(100 * value)}%` : value.toFixed(3);
}

function tableRow(row) {
  const line = element("tr", "", row === view.chosen ? "chosen" : "");
  const name = element("td", "", "text");
  name.append(element("button", row.id));
  line.append(name, ...row.numbers.map(formatted).map((text) => element("td", text)));
  line.onclick = () => {
    document.querySelector("#series .chosen")?.classList.remove("chosen");
    line.className = "chosen";
    view.chosen = row;
    showDetail();
    document.getElementById("detail").scrollIntoView({ block: "nearest" });
  };
  return line;
}

function showTable() {
  const wanted = search.value.toLowerCase();
  const rows = data.rows.filter((row) => row.id.toLowerCase().includes(wanted));
  const first = view.page * PAGE;
  const page = rows.slice(first, first + PAGE);
  document.querySelector("#series tbody").replaceChildren(...page.map(tableRow));
  document.getElementById("shown").textContent = rows.length
    ? `${first + 1} to ${first + page.length} of ${rows.length.toLocaleString("en")}`
    : "No series matches";
  document.getElementById("previous").disabled = first === 0;
  document.getElementById("next").disabled = first + PAGE >= rows.length;
  const direction = view.descending ? "descending" : "ascending";
  headers.forEach((header, k) => (header.ariaSort = k === view.column ? direction : null));
}

function sortBy(column) {
  view.descending = column === view.column ? !view.descending : column > 0;
  view.column = column;
  const sign = view.descending ? -1 : 1;
  data.rows.sort((one, other) => {
    if (column === 0) return sign * byName(one.id, other.id);
    const [a, b] = [one.numbers[column - 1], other.numbers[column - 1]];
    return a === null || b === null ? (a === null) - (b === null) : sign * (a - b);
  });
  turnTo(0);
}

function turnTo(page) {
  view.page = page;
  showTable();
}

// A missing value lifts the pen; "h0" leaves a dot where a value stands alone.
function trace(values, start) {
  const point = (value, k) => `${start + k} ${HEIGHT - value}`;
  const move = (value, k) => (k && values[k - 1] !== null ? `L${point(value, k)}` : `M${point(value, k)}h0`);
  return values.map((value, k) => (value === null ? "" : move(value, k))).join("");
}

function sketchOf(sketch, model) {
  const [median, low, high] = sketch.bands[model];
  const steps = sketch.actual.length;
  const start = steps - median.length;
  const back = low.map((value, k) => `L${start + k} ${HEIGHT - value}`).reverse().join("");
  const viewBox = `-0.5 -30 ${steps} ${HEIGHT + 60}`;
  const picture = shape("svg", { viewBox, preserveAspectRatio: "none", role: "img" });
  picture.append(
    shape("path", { class: "band", d: `${trace(high, start)}${back}Z` }),
    shape("path", { class: "cutoff", d: `M${steps - data.reach - 1} 0V${HEIGHT}` }),
    shape("path", { class: "median", d: trace(median, start) }),
    shape("path", { d: trace(sketch.actual, 0) }),
  );
  const figure = element("figure", "");
  const caption = `${data.models[model]}: median and 80% interval, on a scale of ${sketch.low} to ${sketch.high}`;
  figure.append(picture, element("figcaption", caption));
  return figure;
}

function showDetail() {
  const { id, sketch } = view.chosen;
  const title = sketch ? `${id}, from the cutoff ${sketch.cutoff}` : id;
  const absent = "To keep this page small, only the hardest series are drawn. Backtest.plot draws any.";
  document.querySelector("#detail h3").textContent = title;
  const pictures = sketch ? data.models.map((_, m) => sketchOf(sketch, m)) : [element("p", absent)];
  document.querySelector("#detail .sketches").replaceChildren(...pictures);
}

headers.forEach((header, column) => (header.onclick = () => sortBy(column)));
search.oninput = () => turnTo(0);
document.getElementById("previous").onclick = () => turnTo(view.page - 1);
document.getElementById("next").onclick = () => turnTo(view.page + 1);
showTable();
showDetail();
