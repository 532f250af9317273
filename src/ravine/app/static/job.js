// Keeps a job's form consistent: a column has one role, and the foot says what will be done.
const form = document.querySelector(".job"), job = form.dataset.job;
const all = (selector) => [...form.querySelectorAll(selector)];
const targets = all("[name='--target']"), inputs = all("[name=input]");
const roles = all("[name='--order'], [name='--group'], [name='--label'], [name='--weight']");
const leaks = new Map(Object.entries(JSON.parse(form.dataset.leaks)));
const several = form.querySelector("[data-several]");
const counted = (number, thing) => `${number} ${thing}${number === 1 ? "" : "s"}`;

// A wide table's form comes with no goals. The template's labels and options all end in the name.
function goalOf(name) {
  const known = all("[data-result]").find((each) => each.dataset.result === name);
  if (known) return known;
  const template = form.querySelector("template"), goal = template.content.firstElementChild.cloneNode(true);
  goal.dataset.result = goal.querySelector("b").textContent = name;
  for (const option of goal.querySelectorAll("option")) option.value &&= option.value + name;
  for (const input of goal.querySelectorAll("input")) input.name += name;
  for (const field of goal.querySelectorAll("[aria-label]")) field.ariaLabel += name;
  template.before(goal);
  return goal;
}

function update() {
  const type = several?.checked === false ? "radio" : "checkbox";
  for (const each of targets) if (each.type !== type) each.type = type;
  const chosen = targets.filter((each) => each.checked).map((each) => each.value);
  const taken = new Set([...chosen, ...roles.map((each) => each.value)]);
  const leaking = new Set(job === "predict" ? chosen.flatMap((name) => leaks.get(name) ?? []) : []);
  for (const time of JSON.parse(form.dataset.times)) leaking.delete(time); // the fit needs it, to hold out later rows
  for (const input of inputs) {
    const row = input.closest("li");
    row.classList.toggle("leaks", leaking.has(input.value));
    const isTaken = taken.has(input.value);
    if (row.hidden === isTaken && input.disabled === isTaken) continue; // there may be thousands
    row.hidden = isTaken;
    for (const each of row.querySelectorAll("input")) each.disabled = row.hidden;
  }
  if (job === "suggest") chosen.forEach(goalOf);
  for (const goal of all("[data-result]")) goal.disabled = !chosen.includes(goal.dataset.result);

  const used = inputs.filter((each) => each.checked && !each.disabled && !("time" in each.dataset));
  const isKohonen = form.elements["--units"]?.value || form.elements["--trainer"]?.value === "kohonen";
  let missing = "";
  if (job !== "groups" && !isKohonen && !chosen.length) missing = "Choose a column above to begin.";
  else if (job !== "dynamic" && !used.length) missing = "Tick at least one column.";
  const verb = { predict: "Predict", dynamic: used.length ? "Simulate" : "Forecast", suggest: "Improve" }[job] ?? "Learn";
  const source = used.length ? counted(used.length, "column") : "its own past";
  const plan = chosen.length ? `${verb} ${chosen.join(" and ")} from ${source}.` : `Compare the rows by ${source}.`;
  const given = used.filter((each) => leaking.has(each.value)).map((each) => each.value);
  const warning = given.length ? ` It is given away by ${given.slice(0, 3).join(", ")}.` : "";
  form.querySelector("output").value = missing || plan + warning;
  form.querySelector(".go button").disabled = Boolean(missing);
}

// The first result that is ticked is taken to be the one to raise.
form.addEventListener("change", ({ target }) => {
  const goals = all("[data-result]:enabled select");
  if (job === "suggest" && targets.includes(target) && !goals.length) goalOf(target.value).querySelector("select").selectedIndex = 1;
  update();
});
form.addEventListener("formdata", ({ formData }) => {
  for (const each of inputs) if (!each.checked && !each.disabled) formData.append("--ignore", each.value);
  formData.delete("input");
});
for (const button of all("[data-tick]")) {
  button.onclick = () => {
    for (const input of inputs) input.checked = button.dataset.tick === "all" || "time" in input.dataset;
    update();
  };
}
addEventListener("pageshow", () => setTimeout(update)); // Back restores the fields late
update();
