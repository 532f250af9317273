// Follows a run until it ends, and then shows its result at the same address.
const address = `/runs/${document.querySelector(".working").dataset.run}`;
const [stage, seconds, stop, curve, fall] = ["stage", "seconds", "stop", "curve", "fall"].map((id) => document.getElementById(id));
const bar = document.querySelector("progress");

function draw(errors, now) {
  const [start, first] = errors[0], lowest = errors.at(-1)[1];
  const points = [...errors, [now, lowest]].map(([time, error]) => [
    (720 * (time - start)) / Math.max(now - start, 2),
    230 - (220 * error) / (first || 1),
  ]);
  const [x, y] = points.at(-1), line = `M${points.join("L")}`;
  curve.querySelector(".line").setAttribute("d", line);
  curve.querySelector(".area").setAttribute("d", `${line}V230H0z`);
  curve.querySelector("circle").setAttribute("cx", x);
  curve.querySelector("circle").setAttribute("cy", y);
  if (lowest < first) fall.textContent = `It has fallen by ${Math.floor(100 * (1 - lowest / first))}%.`;
}

function show(run) {
  const now = Date.now() / 1000, [time, what, done] = run.progress.at(-1) ?? [];
  const last = run.told.at(-1)?.[0] ?? "";
  seconds.textContent = Math.round(now - run.started);
  bar.removeAttribute("value");
  let text = stage.textContent;
  if (last.startsWith("Saved ")) text = "Writing the report";
  else if (run.stopped.length) text = "Stopping";
  else if (what) {
    const stages = new Set(run.progress.map(([, name]) => name));
    text = what.startsWith("RMS") ? "Training" : `Stage ${stages.size}: ${what[0].toLowerCase()}${what.slice(1)}`;
    if (done < 1 || now - time < 1) bar.value = done;
  } else if (last.startsWith("Compiling ")) text = "Getting ready for this computer, which is needed only once";
  if (text !== stage.textContent) stage.textContent = text;
  stop.disabled = run.stopped.length > 0 || last.startsWith("Saved ");
  if (curve && run.error.length) draw(run.error, now);
}

async function follow(wait) {
  const response = await fetch(`${address}/progress`).catch(() => null);
  if (!response) {
    stage.textContent = "ravine has been closed. Start it again to see what was kept";
  } else {
    const run = response.ok && (await response.json());
    if (!run.running) return location.reload();
    show(run);
  }
  setTimeout(follow, wait, Math.min(wait * 1.2, 400));
}

stop.onclick = () => fetch(`${address}/stop`, { method: "POST" });
follow(80);
