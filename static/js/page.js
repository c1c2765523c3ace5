// What happens to the page as a whole when its reader's access ends, or a pause does.
// Nothing here ever takes away what they have typed.
(() => {
  const ACTIVITY_MS = 30_000;
  const SPREAD_MS = 2000;
  const main = document.getElementById("main");
  const content = main.querySelector(".content");
  const gate = document.getElementById("gate");
  const parse = (html) => new DOMParser().parseFromString(html, "text/html");

  let hasTyped = Boolean(document.querySelector("[role=alert][data-code]")); // A form that came back.
  document.addEventListener("input", ({ target }) => {
    hasTyped ||= target.form?.getAttribute("method") === "post";
  });
  // Reloading while a form is on its way would cancel the page that answers it.
  let isSending;
  document.addEventListener("submit", ({ target }) => {
    isSending ||= target.getAttribute("method") === "post";
  });
  const mayReload = () =>
    !hasTyped && !isSending && main.dataset.method === "GET" && !content.querySelector("[name=ids]:checked");

  // Typing is activity, though it asks for no page. Without this a long note would end a session.
  let activeAt = Date.now();
  document.addEventListener("input", () => {
    if (!hasTyped || Date.now() - activeAt < ACTIVITY_MS) return;
    activeAt = Date.now();
    fetch(gate.getAttribute("hx-get"), { redirect: "manual" }).catch(() => {});
  });

  // Takes the record off the screen, and leaves a form that has typing in it.
  let isWithdrawn;
  function withdraw(notice) {
    if (isWithdrawn) return;
    isWithdrawn = true;
    const form = hasTyped && content.querySelector("form.form");
    const focused = document.activeElement;
    content.replaceChildren(notice, ...(form ? [form] : []));
    if (form) form.classList.add("panel", "narrow");
    if (focused.isConnected) focused.focus();
    document.title = "Operator Workbench";
  }

  function signedOutNotice() {
    const notice = { className: "banner warn", role: "alert", textContent: main.dataset.signedOut };
    return Object.assign(document.createElement("p"), notice);
  }

  // A request that finds the session gone leads to the sign-in page, but not over unsent typing.
  // That stays until its form is sent, and then the server keeps it through the sign-in.
  let isLeaving;
  document.addEventListener("htmx:beforeOnLoad", (event) => {
    if (!event.detail.xhr.getResponseHeader("HX-Redirect")) return;
    if (hasTyped) withdraw(signedOutNotice());
    if (hasTyped || (isLeaving && event.detail.elt.matches("[data-live]"))) event.preventDefault();
    else isLeaving = true;
  });

  // Asks for this page again, and removes whatever its reader would no longer be shown.
  async function checkAccess() {
    // One's own account pages show no case, and asking again would replace an authenticator's key.
    if (location.pathname.startsWith("/accounts/")) return;
    const headers = { "HX-Request": "true", "HX-Trigger": "main", "HX-Target": "main" };
    const response = await fetch(location.href, { headers }).catch(() => null);
    if (!response || response.status >= 500) return setTimeout(checkAccess, 10_000);
    const fresh = parse(await response.text());
    if (response.status === 403 || response.status === 404) {
      const why = fresh.querySelector("[data-failure], .unavailable");
      if (why) withdraw(why);
    } else if (response.ok && fresh.querySelector("main")) {
      for (const link of content.querySelectorAll("[data-record]")) {
        const same = `[href="${CSS.escape(link.getAttribute("href"))}"]`;
        if (!fresh.querySelector(same)) link.closest("tr, li")?.remove();
      }
    }
  }
  document.addEventListener("live:access", checkAccess);

  // The banner's answer says what its reader may see now, in the same form as the page did.
  gate.addEventListener("htmx:afterRequest", ({ detail }) => {
    const access = detail.xhr.getResponseHeader("Workbench-Access");
    if (!access || access === main.dataset.access) return;
    main.dataset.access = access;
    if (mayReload()) location.reload();
    else checkAccess();
  });

  function resumed() {
    const { paused, resumed } = main.dataset;
    const texts = document.createTreeWalker(content, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      const text = texts.currentNode;
      const isTyped = text.parentElement.matches("textarea");
      if (!isTyped && text.data.includes(paused)) text.data = text.data.replace(paused, resumed);
    }
    // Every open page hears of the resume at once, so each waits a moment of its own.
    setTimeout(() => {
      const followsByItself = content.querySelector("#record[data-live], #dashboard");
      if (wasDrawnPaused && !followsByItself && mayReload()) location.reload();
      else document.dispatchEvent(new Event("live:refresh"));
    }, Math.random() * SPREAD_MS);
  }

  const isPaused = () => gate.childElementCount > 0;
  const wasDrawnPaused = isPaused();
  let wasPaused = wasDrawnPaused;
  new MutationObserver(() => {
    if (wasPaused === isPaused()) return;
    wasPaused = isPaused();
    // A pause or a resume of their own was announced here, and is no longer the latest word.
    if (content.querySelector("#dashboard")) content.querySelector(":scope > .banner.good")?.remove();
    if (!wasPaused) resumed();
  }).observe(gate, { childList: true });
})();
