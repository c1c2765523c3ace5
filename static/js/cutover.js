// Keeps the cutover page fit for a wall: it ticks, changes in place, and says when it is cut off.
(() => {
  const TICK_MS = 200;
  // Heartbeats and other offices' messages send this page no hint, so it also asks.
  const CALM_MS = 5000;
  const HURRIED_MS = 700;
  const dashboard = document.getElementById("dashboard");
  const lost = document.getElementById("lost");
  let heardAt = performance.now();
  let askedAt = heardAt;

  const twoDigits = (number) => String(number).padStart(2, "0");

  // Only elapsed time is measured here, so a wrong clock on this machine changes nothing.
  function tick() {
    const timer = dashboard.querySelector("[data-seconds]");
    if (!timer) return false;
    const drawn = Number(timer.dataset.seconds);
    const left = drawn - (performance.now() - heardAt) / 1000;
    const all = Math.floor(Math.abs(left));
    const minutes = Math.floor(all / 60);
    const hasRunOut = drawn > 0 && left <= 0;
    timer.textContent = hasRunOut
      ? "0:00:00"
      : `${Math.floor(minutes / 60)}:${twoDigits(minutes % 60)}:${twoDigits(all % 60)}`;
    return hasRunOut;
  }

  // Swapping the whole region would drop the focus, a selection or a click that is half made.
  function morph(old, fresh) {
    if (old.isEqualNode(fresh) || old.open) return;
    const isAlike =
      old.tagName && old.tagName === fresh.tagName && old.childNodes.length === fresh.childNodes.length;
    if (!isAlike) return old.replaceWith(fresh);
    for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
    for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
    morphChildren(old, fresh);
  }

  function morphChildren(old, fresh) {
    const [had, has] = [[...old.childNodes], [...fresh.childNodes]];
    had.forEach((node, index) => morph(node, has[index]));
  }

  function show(isLost) {
    lost.hidden = !isLost;
    dashboard.classList.toggle("stale", isLost);
  }

  dashboard.addEventListener("htmx:beforeSwap", (event) => {
    const page = new DOMParser().parseFromString(event.detail.serverResponse, "text/html");
    const fresh = event.detail.isError ? null : page.getElementById("dashboard");
    event.detail.shouldSwap = false;
    event.stopPropagation();
    show(!fresh);
    if (!fresh) return;
    morphChildren(dashboard, fresh);
    heardAt = performance.now();
    tick();
  });
  dashboard.addEventListener("htmx:beforeRequest", () => (askedAt = performance.now()));
  for (const failure of ["htmx:sendError", "htmx:timeout"]) dashboard.addEventListener(failure, () => show(true));

  document.addEventListener("click", ({ target }) => {
    if (target.id !== "fill") return;
    if (document.fullscreenElement) document.exitFullscreen();
    else document.getElementById("wall").requestFullscreen();
  });

  setInterval(() => {
    const isHurried = tick() || dashboard.querySelector("[data-hurry]") || !("connected" in document.body.dataset);
    const isDue = performance.now() - askedAt > (isHurried ? HURRIED_MS : CALM_MS);
    if (isDue && !document.hidden && !dashboard.matches(".htmx-request")) htmx.trigger(dashboard, "live");
  }, TICK_MS);
})();
