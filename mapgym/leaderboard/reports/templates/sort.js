for (const heading of document.querySelectorAll("th")) heading.addEventListener("click", event => {
  if (event.target.closest("a")) return;
  const body = heading.closest("table").tBodies[0], numeric = heading.classList.contains("number");
  const before = heading.getAttribute("aria-sort");
  const sign = before ? (before === "ascending" ? -1 : 1) : (numeric && heading.cellIndex ? -1 : 1);
  for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  body.append(...[...body.rows].sort((first, second) => {
    const [a, b] = [first, second].map(row => row.cells[heading.cellIndex]);
    if (!numeric) return sign * a.textContent.localeCompare(b.textContent);
    const missing = ("value" in b.dataset) - ("value" in a.dataset);
    return missing || sign * (a.dataset.value - b.dataset.value) || 0;
  }));
});
