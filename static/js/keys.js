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

  // A Korean layout gives its own letters, so then the key's place on the keyboard decides.
  const keyOf = ({ key, code }) => (key > "~" ? code.replace("Key", "").toLowerCase() : key);

  document.addEventListener("keydown", (event) => {
    const typing = event.target.closest("input:not([type=checkbox]), textarea, select");
    if (!toggle.checked || typing || event.ctrlKey || event.metaKey || event.altKey) return;
    const key = keyOf(event);
    // The last is the page's own, where the shell has the same key.
    const control = [...document.querySelectorAll(`[data-key="${CSS.escape(key)}"]`)].pop();
    if (key === "j" || key === "k") step(key === "j" ? 1 : -1);
    else if (key === "x") event.target.closest("tr")?.querySelector("[name=ids]")?.click();
    else if (control?.matches("input")) control.select(), control.focus();
    else if (control?.matches("textarea")) control.focus();
    else if (control) control.click();
    else return;
    event.preventDefault();
  });
})();
