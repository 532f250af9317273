// Sends a file that is dropped anywhere on the page, or chosen, and names it in the form.
const zone = document.querySelector(".drop");

function upload(file) {
  const bar = zone.querySelector("progress");
  const complain = (text) => (zone.querySelector(".problem").textContent = text);
  if (file.size > zone.dataset.most) {
    return complain(`${file.name} is larger than ${zone.dataset.most / 1e9} GB. The command line takes files of any size.`);
  }
  complain("");
  const request = new XMLHttpRequest(); // fetch tells nothing of an upload's progress
  request.open("POST", `/tables?name=${encodeURIComponent(file.name.toWellFormed())}`);
  request.responseType = "json";
  request.upload.onprogress = (event) => (bar.value = event.loaded / event.total);
  request.onloadend = () => {
    bar.hidden = true;
    if (request.status === 200) choose(request.response);
    else complain(`${file.name} could not be copied. Check that it is a file, that ravine still runs, and that the disk has room.`);
  };
  bar.hidden = false;
  request.send(file);
}

function choose(name) {
  const form = zone.closest("form"), field = form.elements.table;
  if (field.options) field.add(new Option(name, name));
  field.value = name;
  if ("atOnce" in zone.dataset) return form.requestSubmit();
  zone.querySelector("b").textContent = `${name} is ready`;
  form.querySelector(".primary").focus();
}

// On any page, a stray drop must not replace the app with the file.
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    event.dataTransfer.dropEffect = zone ? "copy" : "none";
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop" && zone) upload(event.dataTransfer.files[0]);
  });
}
zone?.querySelector("input").addEventListener("change", ({ target }) => {
  if (target.files.length) upload(target.files[0]);
  target.value = ""; // so that the same file can be chosen again
});
