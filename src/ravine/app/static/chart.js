// Draws a simulation or a forecast: what was measured, what is predicted, and its interval.
const holder = document.getElementById("chart"), { group, time } = holder.dataset;
const rows = JSON.parse(holder.dataset.rows), targets = JSON.parse(holder.dataset.targets);
const [LEFT, RIGHT, TOP, BOTTOM] = [60, 890, 10, 250], MOST_CHARTS = 6;

function add(parent, tag, attributes = {}, text = "") {
  const isHtml = ["figure", "h3", "figcaption"].includes(tag);
  const element = isHtml ? document.createElement(tag) : document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

function draw(series, target, title) {
  const isFree = (row) => row.steps_ahead > 0;
  // A run that ends the table is the one that was asked for. Earlier ones only fill missing values.
  const start = isFree(series.at(-1)) ? series.findLastIndex((row) => !isFree(row)) + 1 : series.findIndex(isFree);
  const ahead = series.length - start;
  if (start < 0) return;
  const shown = series.slice(Math.max(0, start - Math.max(4 * ahead, 40)));
  const column = (part, free) => shown.map((row) => (isFree(row) === free ? parseFloat(row[`${part}_${target}`]) : NaN));
  const measured = column("predicted", false), predicted = column("predicted", true);
  const lower = column("lower", true), upper = column("upper", true);
  const finite = [...measured, ...predicted, ...lower, ...upper].filter(Number.isFinite);
  const low = Math.min(...finite), high = Math.max(...finite), span = high - low || 1;
  const x = (place) => LEFT + ((RIGHT - LEFT) * place) / Math.max(shown.length - 1, 1);
  const y = (value) => BOTTOM - ((BOTTOM - TOP) * (value - low)) / span;
  const line = (values) => values.map((value, place) => {
    if (!Number.isFinite(value)) return "";
    return `${Number.isFinite(values[place - 1]) ? "L" : "M"}${x(place)} ${y(value)}h0`;
  }).join("");
  const band = lower.map((value, place) => {
    if (!Number.isFinite(value + lower[place - 1])) return "";
    return `M${x(place - 1)} ${y(lower[place - 1])}V${y(upper[place - 1])}L${x(place)} ${y(upper[place])}V${y(value)}z`;
  }).join("");

  const figure = add(holder, "figure");
  add(figure, "h3", {}, title);
  const svg = add(figure, "svg", { viewBox: "0 0 900 276", role: "img", "aria-label": `${title}, measured and predicted` });
  const power = 10 ** Math.floor(Math.log10(span / 2));
  const step = [1, 2, 5].map((each) => each * power).findLast((each) => each <= span / 2);
  for (let tick = Math.ceil(low / step); tick * step <= high; tick++) {
    add(svg, "path", { class: "grid", d: `M${LEFT} ${y(tick * step)}H${RIGHT}` });
    add(svg, "text", { x: LEFT - 8, y: y(tick * step) + 4, "text-anchor": "end" }, +(tick * step).toPrecision(10));
  }
  for (const [share, anchor] of [[0, "start"], [0.5, "middle"], [1, "end"]]) {
    const place = Math.round(share * (shown.length - 1));
    if (time) add(svg, "text", { x: x(place), y: BOTTOM + 20, "text-anchor": anchor }, shown[place][time]);
  }
  add(svg, "path", { class: "area", d: band });
  add(svg, "path", { class: "measured", d: line(measured) });
  add(svg, "path", { class: "line", d: line(predicted) });
  add(figure, "figcaption", {}, `Black was measured, and blue is predicted${band ? ", within its interval" : ""}.`);
}

const groups = [...Map.groupBy(rows, (row) => row[group] ?? "")];
const charts = groups.flatMap(([name, series]) => targets.map((target) => [series, target, name ? `${target}: ${name}` : target]));
for (const each of charts.slice(0, MOST_CHARTS)) draw(...each);
