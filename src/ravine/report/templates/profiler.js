// A fit's live page: it keeps the settings, and redraws all that depends on them.
const ROUGH = 13,
  FINE = 49; // points along a curve: at once, and when there is time
const ROUGH_GRID = 9,
  FINE_GRID = 41; // likewise, along a side of the surface
const SLICE = 12; // milliseconds of work, after which the browser gets a turn
const DOUBLE_CLICK = 500; // milliseconds
const MOST_LINES = 5,
  MOST_KEYS = 30,
  MOST_ANSWERS = 4; // classes drawn and named, and targets written out

class Profiler {
  constructor(page) {
    Object.assign(this, page, { model: new Model(page.model), target: page.target ?? 0, note: "" });
    this.inputs = this.model.columns.map(
      (column, c) =>
        new Input(column, page.usual[c], page.grains[c], page.listed[c], () => this.moved()),
    );
    this.colours = this.names.map((_, t) =>
      colourOf(page.cuts ? Number(t === page.positive) : this.model.classes * t, page.palette),
    );
    this.set(page.start);
    for (const c of this.curved) this.inputs[c].build($("curves"), `input-${c}`, true);
    // A table may have thousands of other inputs, so they are built only when asked for.
    $("others")?.addEventListener(
      "toggle",
      () => {
        for (const c of this.order.slice(this.curved.length))
          this.inputs[c].build($("other-inputs"), `input-${c}`, false);
        this.redraw();
      },
      { once: true },
    );
    $("reset").onclick = () => (this.set(page.start), this.moved());
    this.list(
      "target",
      this.names.keys(),
      (t) => this.names[t],
      this.target,
      (t) => (this.target = t),
    );
    ["across", "up"].forEach((id, axis) =>
      this.list(
        id,
        this.order,
        (c) => this.inputs[c].name,
        this.pair[axis],
        (c) => {
          if (c === this.pair[1 - axis])
            $(axis ? "across" : "up").value = this.pair[1 - axis] = this.pair[axis];
          this.pair[axis] = c;
        },
      ),
    );
    this.linkWorstRows();
    this.cut = page.cuts?.own;
    if ($("cut-slider")) startCut(page.cuts, (cut) => ((this.cut = cut), this.redraw()));
    $("profiler").addEventListener("focusin", ({ target }) => this.uncover(target));
    addEventListener("resize", () => this.redraw());
    this.redraw();
  }

  // The answer stays at the top, where a browser would leave a control with the focus beneath it.
  uncover(control) {
    if (!control.matches(":focus-visible") || control.closest(".readout")) return;
    const { top } = (control.closest(".input") ?? control).getBoundingClientRect(),
      { bottom } = document.querySelector(".readout").getBoundingClientRect();
    if (top < bottom) scrollBy(0, top - bottom - 8);
  }

  list(id, codes, name, first, chosen) {
    if (!$(id)) return;
    for (const code of codes) add($(id), "option", { value: code }, name(code));
    Object.assign($(id), {
      value: first,
      oninput: () => (chosen(Number($(id).value)), this.redraw()),
    });
  }

  linkWorstRows() {
    document.querySelectorAll(".loads tbody tr").forEach((line, number) => {
      const label = line.cells[0].textContent,
        { values, note, target } = this.worst[number];
      line.cells[0].replaceChildren();
      add(
        line.cells[0],
        "button",
        { type: "button", title: "Load this row into the model" },
        label,
      );
      line.onclick = () => {
        this.set(values);
        if ($("target")) $("target").value = this.target = target;
        this.moved(note);
        $("answer").focus({ preventScroll: true });
        $("answer").closest("section").scrollIntoView();
        // The second half of a double click would land on whatever has scrolled beneath it.
        document.body.style.pointerEvents = "none";
        setTimeout(() => (document.body.style.pointerEvents = ""), DOUBLE_CLICK);
      };
    });
  }

  set(values) {
    this.inputs.forEach((input, c) => input.set(values[c]));
  }

  moved(note = "") {
    this.note = note;
    this.redraw();
  }

  // A rough drawing comes at once. The rest follows in slices, unless the settings move again.
  redraw() {
    clearTimeout(this.timer);
    const work = this.drawing(),
      resume = () => {
        const until = performance.now() + SLICE;
        let done = false;
        do ({ done } = work.next());
        while (!done && performance.now() < until);
        $("profiler").ariaBusy = !done;
        if (!done) this.timer = setTimeout(resume);
      };
    resume();
  }

  *drawing() {
    const values = this.inputs.map((input) => input.value),
      now = this.model.answer(values, true);
    const width = $("curves").firstChild.clientWidth,
      frame = $("surface-axes").getBoundingClientRect();
    if (!width) return; // as in print
    if ($("along")) drawAlong($("along"), this, now);
    const axes = this.pair.map((place) => ({ place, input: this.inputs[place] }));
    let outputs;
    for (const [points, side] of [
      [ROUGH, ROUGH_GRID],
      [FINE, FINE_GRID],
    ]) {
      const curves = [];
      for (const c of this.curved) {
        curves.push(trace(this.model, values, this.inputs[c], c, points));
        if (points === FINE) yield;
      }
      if (!outputs) this.write(now, (outputs = this.outputs(now, curves)));
      const colours = outputs.map((t) => this.colours[t]);
      const scale = scaleOf(curves, outputs, this.spans[this.target], this.model.classes);
      this.curved.forEach((c, i) =>
        drawCurve(this.inputs[c], curves[i], width, scale, outputs, colours, now),
      );
      yield;
      if (axes.length < 2) continue;
      const grid = yield* survey(this.model, values, axes, side);
      $("surface-key").replaceChildren();
      if (this.model.classes) this.drawRegions(grid, axes, frame);
      else this.drawShades(grid, axes, frame);
      yield;
    }
  }

  // The chosen target, the positive class, or the classes that are likeliest now or along a curve.
  outputs(now, curves) {
    if (!this.model.classes || this.cuts) return [this.cuts ? this.positive : this.target];
    const peaks = [...now.predicted];
    for (const point of curves.flat())
      point.predicted.forEach((chance, t) => (peaks[t] = Math.max(peaks[t], chance)));
    peaks[likeliest(now)] = Infinity;
    return [...peaks.keys()]
      .sort((a, b) => peaks[b] - peaks[a])
      .slice(0, MOST_LINES)
      .sort((a, b) => a - b);
  }

  choose(chance, classes) {
    if (this.cuts) return chance(this.positive) > this.cut ? this.positive : 1 - this.positive;
    return classes.reduce((best, code) =>
      code !== best && chance(code) > chance(best) ? code : best,
    );
  }

  write(now, outputs) {
    const answer = $("answer"),
      figure = (name, text, more = "") => {
        const part = add(answer, "p");
        for (const [tag, words] of [
          ["span", name],
          ["b", text],
          ["span", more],
        ])
          add(part, tag, {}, words);
        return part;
      };
    answer.replaceChildren();
    if (this.model.classes) {
      const chosen = this.choose((t) => now.predicted[t], [...this.names.keys()]);
      figure(
        this.label,
        this.names[chosen],
        this.cuts ? `at a threshold of ${Number(this.cut.toPrecision(4))}` : "the likeliest",
      ).className = "chosen";
      for (const t of outputs) {
        const part = figure(
          this.cuts ? `Probability of ${this.names[t]}` : this.names[t],
          percent(now.predicted[t]),
        );
        Object.assign(part, {
          className: "chance",
          style: `--colour: ${this.colours[t]}; --share: ${now.predicted[t]}`,
        });
      }
    } else {
      for (const t of this.names.length > MOST_ANSWERS ? outputs : this.names.keys()) {
        const text = (x) => grouped(x, this.places[t]),
          ends = now.ends?.[t].map(text);
        figure(
          this.names[t],
          text(now.predicted[t]),
          ends ? `${this.coverage} interval: ${ends.join(" to ")}` : "",
        );
      }
    }
    this.inputs.forEach((input, c) => input.box?.classList.toggle("outside", now.odd.includes(c)));
    const warning = `${this.unreadable()} ${this.warning(now)}`.trim();
    Object.assign($("status"), {
      className: warning ? "warning" : "",
      textContent: `${warning} ${this.note}`.trim() || this.assurance,
    });
  }

  unreadable() {
    const [unread, ...others] = this.inputs.filter((input) => input.unread);
    if (!unread) return "";
    const wanted = {
      number: "a number",
      date: "a date such as 2024-12-31",
      clock: "a time such as 18:30",
    };
    const more = others.length ? ` ${others.length} more cannot be read.` : "";
    return `${unread.name} takes ${wanted[unread.kind]}. This is the answer for ${show(unread, unread.value) || "a missing value"}.${more}`;
  }

  warning({ odd, outside, values }) {
    if (!outside) return "";
    const input = this.inputs[odd[0]],
      more = odd.length > 1 ? ` (and ${odd.length - 1} more)` : "";
    let why = "no training row had a combination like this";
    if (!input) why += `, in which ${this.inputs[this.model.culprit(values)].name} fits least`;
    else if (Number.isNaN(input.value)) why = `${input.name} was always known in training`;
    else if (Number.isNaN(values[odd[0]]))
      why = `${input.name} is so far out that it is taken as not known`;
    else
      why = `no training row had ${input.name} ${input.isList ? "of that kind" : `near ${show(input, input.value)}`}`;
    return `Do not rely on this: ${why}${more}.`;
  }

  // The rows, if the page holds any.
  dots() {
    return { rows: this.rows, truths: this.truths ?? [[]] };
  }

  drawShades(grid, axes, frame) {
    const { target } = this,
      predictions = grid.flat().map(({ predicted }) => ({ predicted }));
    const { span, ticks } = scaleOf(predictions, [target], this.spans[target]),
      share = linear(span, 0, 1);
    paintSurface(grid, axes, (value) => shade(share(value(target))));
    const dots = this.dots(),
      fill = (x) => (Number.isNaN(x) ? "white" : `rgb(${shade(share(x))})`);
    const fills = Array.from(dots.truths[0], (_, i) => fill(dots.truths[target]?.[i] ?? NaN));
    drawRows(axes, dots, fills, frame);
    drawShadeKey(
      this.names[target],
      SCALE,
      ticks.map(([x, text]) => [share(x), text]),
    );
  }

  drawRegions(grid, axes, frame) {
    const { names, colours, positive, cut } = this,
      dots = this.dots(),
      [truths] = dots.truths;
    const firstChosen = (code) => (!this.cuts ? 0.4 : code === positive ? cut : 1 - cut);
    paintSurface(
      grid,
      axes,
      regionsOf((...given) => this.choose(...given), firstChosen, colours),
    );
    drawRows(
      axes,
      dots,
      Array.from(truths, (code) => colours[code]),
      frame,
    );
    if (this.cuts) {
      const shades = [...tintsOf(colours[1 - positive]).reverse(), ...tintsOf(colours[positive])];
      drawShadeKey(`Probability of ${names[positive]}`, shades, [
        [0, "0%"],
        [0.5, `${percent(cut)}, the threshold`],
        [1, "100%"],
      ]);
    }
    const shown = new Set([...grid.flat().map(likeliest), ...truths.filter((code) => code >= 0)]);
    drawClassKey(
      names,
      colours,
      [...shown].slice(0, MOST_KEYS).sort((a, b) => a - b),
    );
  }
}

const start = (page) => new Profiler(page);
