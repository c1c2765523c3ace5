// Keeps open pages current. The socket names topics; an element that lists one of them in
// `data-live` then fetches itself again through its ordinary URL. Only the banner comes whole.
(() => {
  const POLL_MS = 10_000;
  const PACE_MS = 500;
  const MINUTE_MS = 60_000;
  const SIGNED_OUT = 4401;
  const stale = new Set();
  let socket, pacing, wasClosed;

  const regions = () => [...document.querySelectorAll("[data-live]")];
  const nameOf = (region) => region.id || region.getAttribute("hx-get");
  const isSearched = (region) => document.querySelector(`.htmx-request[hx-target="#${region.id}"]`);
  // An open menu stays open, and Home's links stay where the pointer found them.
  const isOpened = (region) => region.querySelector("details[open], .still a:hover");
  // htmx drops a trigger on an element that is being replaced, so such a region waits its turn.
  const isBusy = (region) =>
    region.matches(".htmx-request, .htmx-added, .htmx-settling") ||
    isSearched(region) ||
    isOpened(region);

  const checkAccess = () => document.dispatchEvent(new Event("live:access"));

  function refresh(topics) {
    if (topics.includes("access")) checkAccess();
    for (const region of regions()) {
      const wanted = ["*", ...region.dataset.live.split(" ")];
      if (topics.some((topic) => wanted.includes(topic))) stale.add(nameOf(region));
    }
    catchUp();
  }

  function catchUp() {
    const due = regions().filter((region) => stale.has(nameOf(region)));
    if (pacing || document.hidden || !due.length) return;
    for (const region of due.filter((each) => !isBusy(each))) {
      stale.delete(nameOf(region));
      htmx.trigger(region, "live");
    }
    pacing = setTimeout(() => {
      pacing = null;
      catchUp();
    }, PACE_MS);
  }

  function tryAgain(region, wait) {
    setTimeout(() => {
      stale.add(nameOf(region));
      catchUp();
    }, wait);
  }

  function showBanner(html) {
    const shown = document.getElementById("gate");
    const fresh = new DOMParser().parseFromString(html, "text/html").getElementById("gate");
    if (shown.innerHTML !== fresh.innerHTML) shown.replaceChildren(...fresh.childNodes);
    // An answer that is on its way may be older than this.
    if (isBusy(shown)) refresh(["gate"]);
  }

  function connect() {
    // Given the page's age, the socket first names what has changed since it was drawn.
    const age = wasClosed ? "" : `&age=${Math.ceil(performance.now())}`;
    const query = `?language=${document.documentElement.lang}${age}`;
    socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}/live/${query}`);
    socket.onopen = () => {
      document.body.dataset.connected = "";
      if (wasClosed) refresh(["*", "access"]);
    };
    socket.onmessage = (message) => {
      const said = JSON.parse(message.data);
      if (said.banner) showBanner(said.banner);
      else refresh(said);
    };
    socket.onclose = (closing) => {
      delete document.body.dataset.connected;
      wasClosed = true;
      if (closing.code === SIGNED_OUT) refresh(["*"]);
      else setTimeout(connect, 2000 + Math.random() * 3000);
    };
  }

  const rowsOf = (list) => [...list.querySelectorAll("[data-record]")].map((a) => a.dataset.record);
  const textOf = (list) => rowsOf(list).join() + list.querySelector("tbody")?.textContent;

  // Rows never move under the pointer: a list whose rows differ offers a refresh instead.
  function holdStill(list, fresh) {
    if (rowsOf(list).join() === rowsOf(fresh).join()) return false;
    const inUse = list.querySelector("tbody:hover, tbody:focus-within");
    return !("follows" in list.dataset) || Boolean(inUse);
  }

  const isLive = (detail) => detail.requestConfig.elt.matches("[data-live]");

  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    const region = detail.target;
    if (isLive(detail) && detail.xhr.status >= 500) {
      detail.shouldSwap = false; // What is on the page stays until the next try.
      tryAgain(region, POLL_MS);
    } else if (isLive(detail) && (isSearched(region) || isOpened(region))) {
      detail.shouldSwap = false;
      tryAgain(region, 0);
    } else if (detail.isError) {
      detail.selectOverride = "[data-failure]";
      detail.swapOverride = "innerHTML";
    } else if ("steady" in region.dataset) {
      const fresh = new DOMParser().parseFromString(detail.serverResponse, "text/html");
      const isTicked = region.querySelector(":checked");
      detail.shouldSwap = !(isLive(detail) && (isTicked || holdStill(region, fresh)));
      document.getElementById("refresh").hidden =
        detail.shouldSwap || textOf(region) === textOf(fresh);
    }
    const href = region.contains(document.activeElement) && document.activeElement.getAttribute("href");
    if (href && detail.shouldSwap) {
      const again = () => document.querySelector(`main [href="${CSS.escape(href)}"]`)?.focus();
      // Before it settles, or a key pressed meanwhile would start from the top.
      document.addEventListener("htmx:afterSwap", again, { once: true });
    }
  });

  document.addEventListener("htmx:sendError", ({ detail }) => {
    if (isLive(detail)) tryAgain(detail.target, POLL_MS);
  });

  let announced;
  const news = () => document.querySelector("[data-announce]")?.textContent.trim();
  document.addEventListener("htmx:afterSettle", () => {
    if (news() !== announced) document.getElementById("announcer").textContent = announced = news();
  });
  document.addEventListener("click", (event) => {
    if (event.target.id === "refresh") {
      event.preventDefault();
      location.reload();
    }
  });

  announced = news();
  document.addEventListener("visibilitychange", catchUp);
  setInterval(() => socket.readyState === WebSocket.OPEN || refresh(["*"]), POLL_MS);
  document.addEventListener("live:refresh", () => refresh(["*"]));
  // Some things change with the time alone, such as what is overdue.
  setInterval(() => refresh(socket.readyState === WebSocket.OPEN ? ["minute"] : ["access"]), MINUTE_MS);
  connect();
})();
