// The prediction over two inputs, with the rows on it: shades for a number, regions for classes.
const SHADES = ["#440154", "#414487", "#2a788e", "#22a884", "#7ad151", "#fde725"].map(channels); // viridis
const BANDS = 16,
  TINTS = 6,
  PIXELS = 240,
  WHITE = [255, 255, 255],
  EDGE = [70, 80, 92];
const PLOT = { left: 76, right: 10, top: 6, bottom: 26 }; // margins in pixels

const SCALE = evenly(0.1, SHADES.length - 1.1, BANDS).map((at) =>
  mix(SHADES[Math.floor(at)], SHADES[Math.ceil(at)], at % 1),
);
const shade = (share) => SCALE[clip(Math.floor(share * BANDS), 0, BANDS - 1) || 0];

// Gives a grid of answers, line by line from the bottom, and pauses after each line.
function* survey(model, values, axes, points) {
  const [across, up] = axes.map(({ input }) =>
    input.isList ? input.stops : evenly(...input.span, points),
  );
  const row = [...values],
    grid = [];
  for (row[axes[1].place] of up) {
    grid.push(across.map((x) => ((row[axes[0].place] = x), model.answer(row))));
    yield;
  }
  return grid;
}

// For each pixel along an axis: the grid points on either side, and its way from one to the other.
function between(input, points) {
  return Array.from({ length: PIXELS }, (_, pixel) => {
    const share = (pixel + 0.5) / PIXELS,
      at = input.isList ? Math.floor(share * points) : share * (points - 1);
    return [Math.floor(at), Math.ceil(at), at % 1];
  });
}

// `paint(value, corners)` gives a pixel's colour, where `value(t)` is output t at that pixel.
function paintSurface(grid, axes, paint) {
  const across = between(axes[0].input, grid[0].length),
    up = between(axes[1].input, grid.length).reverse();
  const image = new ImageData(PIXELS, PIXELS);
  let at = 0,
    u,
    v,
    a,
    b,
    c,
    d;
  const blended = (p, q, r, s) => (1 - v) * (p + u * (q - p)) + v * (r + u * (s - r));
  const value = (t) => blended(a.predicted[t], b.predicted[t], c.predicted[t], d.predicted[t]);
  up.forEach(([below, above, height], line) =>
    across.forEach(([before, after, way], pixel) => {
      [u, v, a, b, c, d] = [
        way,
        height,
        grid[below][before],
        grid[below][after],
        grid[above][before],
        grid[above][after],
      ];
      const colour = paint(value, [a, b, c, d]);
      for (let i = 0; i < 3; i++) image.data[at++] = colour[i];
      const hatched =
        (line + pixel) % 6 < 1 && blended(+a.outside, +b.outside, +c.outside, +d.outside) > 0.5;
      image.data[at++] = hatched ? 70 : 255;
    }),
  );
  Object.assign($("surface-image"), { width: PIXELS, height: PIXELS })
    .getContext("2d")
    .putImageData(image, 0, 0);
}

const likeliest = (point) => (point.best ??= point.predicted.indexOf(Math.max(...point.predicted)));

const tintsOf = (colour) =>
  evenly(0.1, 0.55, TINTS).map((depth) => mix(WHITE, channels(colour), depth));

// A region is paler where its class is nearer to the probability at which it is first chosen.
// A dark line runs wherever a pixel's class differs from that before it or above it.
function regionsOf(choose, firstChosen, colours) {
  const tints = [],
    classes = [];
  return (value, corners) => {
    const chosen = choose(value, corners.map(likeliest)),
      at = classes.push(chosen) - 1;
    if ((at % PIXELS && classes[at - 1] !== chosen) || (classes[at - PIXELS] ?? chosen) !== chosen)
      return EDGE;
    const least = firstChosen(chosen),
      sureness = (value(chosen) - least) / (1 - least);
    return (tints[chosen] ??= tintsOf(colours[chosen]))[
      clip(Math.floor(TINTS * sureness), 0, TINTS - 1) || 0
    ];
  };
}

// The axes, the rows, and a cross at the present settings. `colours` has one for each dot.
function drawRows(axes, { rows }, colours, { width, height }) {
  const svg = $("surface-axes"),
    [across, up] = axes.map(({ input }) => input);
  const [left, right, top, bottom] = [
    PLOT.left,
    width - PLOT.right,
    PLOT.top,
    height - PLOT.bottom,
  ];
  const x = linear(across.span, left, right),
    y = linear(up.span, bottom, top);
  svg.replaceChildren();
  [$("across-name").textContent, $("up-name").textContent] = [across.name, up.name];
  svg.ariaLabel = `The prediction over ${across.name} and ${up.name}`;
  drawTicks(svg, across.ticks(right - left), x, bottom + 4, width);
  const ticks = up.ticks(bottom - top, true),
    most = Math.max(1, Math.floor((bottom - top) / ticks.length / 12));
  for (const [at, text] of ticks) {
    const all = wrap(text, 11),
      lines = [...all.slice(0, most - 1), all.slice(most - 1).join(" ")].filter(Boolean);
    lines.forEach((line, n) =>
      add(
        svg,
        "text",
        { x: left - 10, y: y(at) + 10 + 12 * n - 6 * lines.length, "text-anchor": "end" },
        shorten(line, 12),
      ),
    );
  }
  // Rows of one category are spread out, by steps that never repeat, so that they can be seen.
  const spot = ({ input, place }, row, turn) =>
    input.position(rows[place][row]) + input.isList * 0.7 * (((row * turn) % 1) - 0.5);
  const r = colours.length > 20 ? 3.2 : 7;
  colours.forEach((fill, row) => {
    const [cx, cy] = [x(spot(axes[0], row, 0.7549)), y(spot(axes[1], row, 0.5698))];
    const within = cx > left - 1 && cx < right + 1 && cy > top - 1 && cy < bottom + 1;
    if (fill && within) add(svg, "circle", { class: "row", fill, cx, cy, r });
  });
  const [cx, cy] = [x(across.position(across.value)), y(up.position(up.value))];
  const d = `M${cx - 9},${cy}h18M${cx},${cy - 9}v18`;
  if (!Number.isNaN(cx + cy))
    for (const part of ["halo", "cross"]) add(svg, "path", { class: part, d });
  svg.onclick = ({ clientX, clientY }) => {
    const corner = svg.getBoundingClientRect();
    across.set(across.valueAt(linear([left, right], ...across.span)(clientX - corner.left)), false);
    up.choose(up.valueAt(linear([bottom, top], ...up.span)(clientY - corner.top)), false);
  };
}

// `ticks` has each label's place along the bar, from 0 to 1.
function drawShadeKey(name, shades, ticks) {
  add($("surface-key"), "b", {}, name);
  const bar = add($("surface-key"), "div", { class: "shades" });
  for (const colour of shades) add(bar, "i", { style: `background: rgb(${colour})` });
  for (const [at, text] of ticks) add(bar, "span", { style: `left: ${100 * at}%` }, text);
}

function drawClassKey(names, colours, classes) {
  for (const code of classes)
    add(
      $("surface-key"),
      "span",
      { class: "key", style: `--colour: ${colours[code]}` },
      names[code],
    );
}
