// The table of series. Only one page of rows is ever in the document, and user text only ever
// goes through textContent.
const PAGE = 15;
const HEIGHT = 999; // a sketch's values are whole numbers up to this
const PLOT = { left: 62, right: 490, top: 22, bottom: 186, width: 500, height: 210 };
const data = JSON.parse(document.getElementById("data").textContent);
const headers = [...document.querySelectorAll("#series th")];
const search = document.getElementById("search");
const byName = new Intl.Collator(undefined, { numeric: true }).compare;
const view = { column: 2 + data.best, descending: true, page: 0, chosen: data.rows[0] };

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function shape(tag, attributes, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  node.textContent = text;
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

function formatted(value, column, numbers) {
  if (value === null) return "n/a";
  if (column === 0) return value;
  if (column < numbers.length - 2) return value.toFixed(3);
  const percent = Math.round(100 * value); // the bias, and then the coverage
  return `${column === numbers.length - 2 && percent > 0 ? "+" : ""}${percent}%`;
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
function trace(points) {
  const move = (point, k) => (k && points[k - 1] !== null ? `L${point}` : `M${point}h0`);
  return points.map((point, k) => (point === null ? "" : move(point, k))).join("");
}

// Round values between two ends, each with its label.
function roundValues(low, high) {
  const power = 10 ** Math.floor(Math.log10((high - low) / 5));
  const step = power * [1, 2, 5, 10].find((factor) => (high - low) / (power * factor) <= 5.001);
  const first = Math.ceil(low / step - 1e-6);
  const count = Math.min(Math.floor(high / step + 1e-6) - first + 1, 6);
  const largest = Math.max(-low, high);
  const notation = largest >= 1e15 || largest < 1e-4 ? "scientific" : largest >= 1e6 ? "compact" : "standard";
  const { format } = new Intl.NumberFormat("en", { notation, maximumSignificantDigits: 12 });
  return Array.from({ length: count }, (_, k) => (first + k) * step).map((value) => [value, format(value)]);
}

function axes(sketch, across, up) {
  const last = sketch.actual.length - 1;
  const cutoff = across(last - data.reach);
  const values = roundValues(sketch.low, sketch.low + HEIGHT * sketch.unit).flatMap(([value, label]) => {
    const y = up((value - sketch.low) / sketch.unit);
    return [
      shape("path", { class: "grid", d: `M${PLOT.left} ${y}H${PLOT.right}` }),
      shape("text", { class: "value", x: PLOT.left - 6, y: y + 4, "text-anchor": "end" }, label),
    ];
  });
  const times = [0, Math.floor(last / 2), last].flatMap((step, k) => {
    const place = { x: across(step), y: PLOT.bottom + 19, "text-anchor": ["start", "middle", "end"][k] };
    const label = shape("text", { class: "time", ...place }, sketch.times[k]);
    const tick = shape("path", { class: "axis", d: `M${across(step)} ${PLOT.bottom}v6` });
    return k === 1 && last < 3 ? [] : [label, tick];
  });
  const side = cutoff > PLOT.width / 2 ? "end" : "start";
  return [
    ...values,
    ...times,
    shape("path", { class: "axis", d: `M${PLOT.left} ${PLOT.top}V${PLOT.bottom}H${PLOT.right}` }),
    shape("path", { class: "cutoff", d: `M${cutoff} ${PLOT.top - 4}V${PLOT.bottom}` }),
    shape("text", { x: cutoff, y: PLOT.top - 9, "text-anchor": side }, `cutoff ${sketch.times[3]}`),
  ];
}

function sketchOf(sketch, model) {
  const steps = sketch.actual.length;
  const across = (step) => PLOT.left + (step * (PLOT.right - PLOT.left)) / (steps - 1);
  const up = (value) => PLOT.bottom - 4 - (value * (PLOT.bottom - PLOT.top - 8)) / HEIGHT;
  const points = (values) =>
    values.map((value, k) => (value === null ? null : `${across(steps - values.length + k)} ${up(value)}`));
  const [median, low, high] = sketch.bands[model].map(points);
  const caption = `${data.models[model]}: ${data.points[model] ? "points" : "median and 80% interval"}`;
  const viewBox = `0 0 ${PLOT.width} ${PLOT.height}`;
  const picture = shape("svg", { viewBox, role: "img", "aria-label": caption });
  picture.append(
    shape("path", { class: "band", d: `${trace([...high, ...low.reverse()])}Z` }),
    ...axes(sketch, across, up),
    shape("path", { class: "median", d: trace(median) }),
    shape("path", { class: "actual", d: trace(points(sketch.actual)) }),
  );
  const figure = element("figure", "");
  figure.append(element("figcaption", caption), picture);
  return figure;
}

function showDetail() {
  const { id, sketch } = view.chosen;
  const absent = "To keep this page small, only the hardest series are drawn. Backtest.plot draws any.";
  document.querySelector("#detail h3").textContent = id;
  const pictures = sketch ? data.models.map((_, m) => sketchOf(sketch, m)) : [element("p", absent)];
  document.querySelector("#detail .sketches").replaceChildren(...pictures);
}

headers.forEach((header, column) => (header.onclick = () => sortBy(column)));
search.oninput = () => turnTo(0);
document.getElementById("previous").onclick = () => turnTo(view.page - 1);
document.getElementById("next").onclick = () => turnTo(view.page + 1);
showTable();
showDetail();
