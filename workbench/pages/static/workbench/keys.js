// Single-key shortcuts. Each stands for a visible control, and they sleep in text fields.
(() => {
  const toggle = document.getElementById("keys-on");
  toggle.checked = localStorage.getItem("keys") !== "off";
  toggle.addEventListener("change", () => localStorage.setItem("keys", toggle.checked ? "on" : "off"));

  function step(by) {
    const rows = [...document.querySelectorAll("[data-record]")];
    const row = document.activeElement.closest("tr, li");
    const here = rows.indexOf(row?.querySelector("[data-record]"));
    rows[here < 0 ? 0 : here + by]?.focus();
  }

  document.addEventListener("keydown", (event) => {
    const typing = event.target.closest("input:not([type=checkbox]), textarea, select");
    if (!toggle.checked || typing || event.ctrlKey || event.metaKey || event.altKey) return;
    // The last is the page's own, where the shell has the same key.
    const control = [...document.querySelectorAll(`[data-key="${CSS.escape(event.key)}"]`)].pop();
    if (event.key === "j" || event.key === "k") step(event.key === "j" ? 1 : -1);
    else if (control?.matches("input")) control.select(), control.focus();
    else if (control) control.click();
    else return;
    event.preventDefault();
  });
})();

// The box above a list's ticks stands for all of them.
document.addEventListener("change", ({ target }) => {
  if (target.id !== "tick-all") return;
  document.querySelectorAll("[name=ids]").forEach((tick) => (tick.checked = target.checked));
});
