// The list of settings to plan. Each one's fields are named for it, and needed once it has a name.
const form = document.querySelector(".job"), list = form.querySelector(".settings");

function update() {
  for (const row of list.children) {
    const name = row.querySelector("[data-name]"), kind = row.querySelector("select").selectedIndex;
    row.querySelectorAll("fieldset").forEach((fields, place) => (fields.disabled = place !== kind));
    const values = [...row.querySelectorAll(":scope > fieldset input:enabled")];
    name.required = row === list.firstElementChild || values.some((each) => each.value);
    for (const input of values) {
      input.name = `--range=${name.value.trim()}`;
      input.required = Boolean(name.value);
    }
  }
}

document.getElementById("add").onclick = () => {
  list.append(form.querySelector("template").content.cloneNode(true));
  list.lastElementChild.querySelector("input").focus();
  update();
};
form.addEventListener("input", update);
addEventListener("pageshow", () => setTimeout(update)); // Back restores the fields late
update();
