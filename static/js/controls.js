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

// The second press of a double click, or a held key, can reach the page that follows the first.
// The stylesheet keeps the pointer off a new form's buttons for a moment. This does the same for
// keys, and for presses that go on coming.
(() => {
  const buttons = document.querySelector("form .buttons.guarded");
  if (!buttons) return;
  const form = buttons.closest("form");
  const guard = () => buttons.querySelector("button").getAnimations()[0];
  // After an action this may be a record that they did not choose, or one that has changed.
  const followsAction = document.querySelector(".content > .banner:is(.good, [data-code=stale])");
  let hasBeenPressed;

  function ignore(event) {
    event.preventDefault();
    if (guard()) guard().currentTime = 0;
    const notice = form.querySelector(".too-soon");
    notice.hidden = false;
    notice.replaceChildren(notice.textContent); // So that a screen reader says it each time.
    notice.scrollIntoView({ block: "nearest" });
  }

  // While the guard lasts, a press on a button falls through to the row that holds it.
  buttons.addEventListener("mousedown", (event) => event.target === buttons && guard() && ignore(event));
  document.addEventListener("mousedown", ({ detail }) => (hasBeenPressed ||= detail === 1));
  buttons.addEventListener("click", (event) => {
    if (event.target.matches("button") && event.detail > 1 && !hasBeenPressed) ignore(event);
  });
  form.addEventListener("keydown", (event) => {
    const onButton = event.target.matches("button");
    const sends = event.key === "Enter" ? onButton || event.target.matches("input") : event.key === " " && onButton;
    // Its first stroke may have sent the form, so a repeat is dropped without a word.
    if (sends && event.repeat) event.preventDefault();
  });
  form.addEventListener("submit", (event) => followsAction && guard() && ignore(event));
})();
