// A session's frame: what it is, its controls, and the glance or detail view inside.

import { sessionPath } from "../api.js";
import { attempt, button, h, render, setText } from "../dom.js";
import { feed } from "../feed.js";
import { clock, dated } from "../format.js";
import { currentRoute, sessionAddress } from "../route.js";
import { bannersView } from "./banners.js";
import { controlsView } from "./controls.js";
import { detailView } from "./detail.js";
import { deleteDialog, detailsDialog, namesDialog, observersDialog } from "./dialogs.js";
import { glanceView } from "./glance.js";
import { dropMarker } from "./markers.js";
import { signalView } from "./signal.js";

/** @type {Record<string, string>} */
const PHASES = { starting: "Starting", paused: "Paused", finishing: "Finishing" };

/** @returns {View} */
export function sessionView() {
  const parts = [controlsView(), signalView(), bannersView()];
  const [controls, signal, banners] = parts;
  const [about, phase, time] = [h("div", { class: "about" }), h("span"), h("b", { role: "timer" })];
  const status = h("p", { class: "status" }, phase, time);
  const [tabs, tools] = [h("nav", { class: "segmented", "aria-label": "Views" }), h("div")];
  const [body, absent] = [h("div", { class: "body" }), h("div", { class: "absent" })];
  const entries = h("div", { class: "card" });
  const summary = h("summary", {}, "Session");
  const menu = h("details", { class: "menu" }, summary, entries);
  /** @type {(View & {tools: HTMLElement, cursor?: () => number | null}) | null} */
  let inner = null;
  let showing = "";

  const mark = () => dropMarker(inner?.cursor?.() ?? null);
  /** @param {string} label @param {string} key @param {() => unknown} action */
  const keyed = (label, key, action) => {
    const element = button(label, action, { "aria-keyshortcuts": key });
    element.append(h("kbd", { "aria-hidden": "true" }, key));
    return element;
  };
  const actions = h(
    "div",
    { class: "tools" },
    keyed("Marker", "M", mark),
    keyed("Blank", "B", blank),
    menu,
  );
  const toolbar = h("div", { class: "toolbar" }, tabs, tools, actions);
  const bar = h("div", { class: "bar" }, about, signal.element, status, controls.element);
  const element = h("div", { class: "session" }, bar, toolbar, banners.element, absent, body);

  // Before an entry acts, so that its dialog gives the focus back to something visible.
  /** @param {Event} event */
  const dismiss = (event) => {
    const { key, target } = /** @type {KeyboardEvent} */ (event);
    if (!menu.open || (event.type === "click" ? target === summary : key !== "Escape")) return;
    menu.open = false;
    summary.focus();
  };
  for (const kind of ["click", "keydown"]) element.addEventListener(kind, dismiss, true);

  /** @param {string} view */
  const address = (view) => sessionAddress(view, currentRoute().session);

  function update() {
    const { session } = feed;
    const view = currentRoute().view === "glance" ? "glance" : "detail";
    const present = session.started !== null;
    const wanted = present ? `${view} ${session.name}` : "";
    if (wanted !== showing) {
      showing = wanted;
      inner?.close?.();
      inner = present ? (view === "glance" ? glanceView() : detailView()) : null;
      body.replaceChildren(inner?.element ?? "");
      tools.replaceChildren(inner?.tools ?? "");
    }
    toolbar.hidden = signal.element.hidden = !present;
    status.hidden = !present && !feed.live;
    menu.hidden = !feed.isHost;
    absent.hidden = present;
    const watchers = (feed.state.observers ?? []).filter(
      (o) => o.session === session.name && o.watching,
    );
    render(about, [session.started?.title, session.name, session.details, watchers], () =>
      heading(watchers),
    );
    render(absent, [present, feed.state, feed.unreadable], () => (present ? [] : whyAbsent()));
    render(entries, [session.name, feed.live], menuEntries);
    if (!tabs.children.length)
      tabs.append(
        h("a", { href: address("glance") }, "Glance"),
        h("a", { href: address("detail") }, "Detail"),
      );
    for (const tab of tabs.querySelectorAll("a"))
      tab.ariaCurrent = tab.hash === address(view) ? "page" : null;
    const doing = feed.state.source === "file" ? "Replaying" : feed.isHost ? "Listening" : "Live";
    const ended = session.ended ? "Ended" : "Interrupted";
    setText(phase, feed.live ? (PHASES[feed.state.phase] ?? doing) : ended);
    status.classList.toggle("live", feed.live && feed.state.phase === "running");
    setText(time, clock(feed.now));
    for (const part of parts) part.update();
    inner?.update();
  }

  return {
    element,
    update,
    close() {
      for (const part of [...parts, inner]) part?.close?.();
    },
    get keys() {
      const go = (/** @type {string} */ view) => () => location.assign(address(view));
      return { ...inner?.keys, m: mark, b: blank, g: go("glance"), d: go("detail") };
    },
  };
}

/** @param {Observer[]} watchers */
function heading(watchers) {
  const { started, details } = feed.session;
  if (!started) return [h("h1", {}, "Session")];
  const tags = [
    started.synthetic && "Synthetic voices, not real people",
    started.setting === "call" && "Video call",
    details?.client_code && `Client ${details.client_code}`,
    details?.recording && "Audio is kept",
    ...watchers.map(
      ({ name, listening }) => `${name} is watching${listening ? " and listening" : ""}`,
    ),
  ];
  return [
    h("h1", {}, h("bdi", {}, started.title)),
    h("span", { class: "muted" }, dated(started)),
    ...tags.map((text) => text && h("span", { class: "tag" }, text)),
  ];
}

function whyAbsent() {
  const { phase, message } = feed.state;
  const again = feed.isHost && h("a", { class: "button primary", href: "#start" }, "New session");
  /** @param {string} title @param {string} text */
  const say = (title, text) => [h("h2", {}, title), h("p", {}, text)];
  if (feed.unreadable) return [...say("This session cannot be shown", feed.unreadable), again];
  if (feed.live) return say("Getting ready", "The models are loading. This takes a few seconds.");
  if (!feed.current || feed.state.session) return say("Opening the session", "");
  if (phase === "failed") return [...say("The session could not start", message ?? ""), again];
  return [...say("No session is running", ""), again];
}

function menuEntries() {
  const { name, started } = feed.session;
  const path = `api/${sessionPath(name)}`;
  const leave = () => location.assign("#sessions");
  return [
    button("Speakers…", namesDialog),
    button("Details and recording…", detailsDialog),
    button("Observers…", observersDialog),
    h("a", { href: `${path}/report`, target: "_blank" }, "Report"),
    h("a", { href: `${path}/export`, download: "" }, "Export"),
    !feed.live && button("Delete…", () => deleteDialog(name, started?.title ?? name, leave)),
  ];
}

/** Covers the page until B or Escape is pressed or it is clicked. M still marks the moment. */
function blank() {
  const hint = h(
    "p",
    {},
    feed.live ? "The session goes on. " : "",
    "Press B or click to show it again.",
  );
  const cover = h("dialog", { class: "blank", "aria-label": "Blanked" }, hint);
  cover.onclick = () => cover.close();
  cover.onclose = () => cover.remove();
  cover.onkeydown = (event) => {
    const key = event.repeat ? "" : event.key.toLowerCase();
    if (key === "b") cover.close();
    if (key === "m" && feed.live) attempt(() => dropMarker(null, { silently: true }));
  };
  document.body.append(cover);
  cover.showModal();
}
