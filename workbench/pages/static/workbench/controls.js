// What the browser's own controls leave undone. Every page works without it.

// The box above a list's ticks stands for all of them.
document.addEventListener("change", ({ target }) => {
  if (!target.matches("#tick-all, [name=ids]")) return;
  const all = document.getElementById("tick-all");
  const ticks = [...document.querySelectorAll("[name=ids]")];
  if (target === all) ticks.forEach((tick) => (tick.checked = all.checked));
  all.checked = ticks.every((tick) => tick.checked);
  all.indeterminate = !all.checked && ticks.some((tick) => tick.checked);
});

// A menu of actions closes on Escape, or on a click anywhere else.
document.addEventListener("click", ({ target }) => {
  const menu = document.querySelector(".withheld[open]");
  if (menu && !menu.contains(target)) menu.open = false;
});
document.addEventListener("keydown", ({ key }) => {
  const menu = key === "Escape" && document.querySelector(".withheld[open]");
  if (!menu) return;
  menu.open = false;
  menu.querySelector("summary").focus();
});

// A browser sends a half-typed date, or the 30th of February, as a blank. The server could not
// tell that from a date left out, so the browser is asked to point at it.
document.addEventListener("submit", (event) => {
  const fields = [...event.target.elements];
  const unread = fields.find((field) => field.validity?.badInput && field.offsetParent);
  if (!unread) return;
  event.preventDefault();
  unread.reportValidity();
});
