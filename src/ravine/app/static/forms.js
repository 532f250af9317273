// What all pages share: times, questions before deleting, and no form sent twice by a double click.
for (const time of document.querySelectorAll("time")) {
  time.textContent = new Date(1000 * time.dataset.seconds).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
}

for (const button of document.querySelectorAll("[data-opens]")) {
  button.onclick = () => document.getElementById(button.dataset.opens).showModal();
}

let isLeaving = false;
addEventListener("pageshow", () => (isLeaving = false));
addEventListener("submit", (event) => {
  if (event.submitter?.formMethod === "dialog") return;
  if (isLeaving) event.preventDefault();
  isLeaving = true;
  setTimeout(() => (isLeaving = false), 2000);
});
