// A name is given one value, or else a goal and limits. Filling in either clears the other.
for (const row of document.querySelectorAll(".goal")) {
  const exact = row.querySelector("label > *");
  row.addEventListener("input", ({ target }) => {
    const others = [...row.querySelectorAll("input, select")].filter((each) => each !== exact);
    if (exact && target.value) for (const each of target === exact ? others : [exact]) each.value = "";
  });
}
