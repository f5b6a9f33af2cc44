// One client's sessions side by side: a column for each session and a row for each series.

import { request } from "../api.js";
import { attempt, field, h, options } from "../dom.js";
import { feed } from "../feed.js";
import { dateAndTime, dated, sentence, signed } from "../format.js";

const HOW =
  "Each session’s mean z, with its 95% interval. Above the line is closer than at other moments " +
  "of that session. Hollow marks are video calls, which distort some measures: compare like with like.";
const RECORDINGS =
  "A recording is dated and placed by when it was analysed, not by when it was made.";
const METHODS = "These sessions were not measured alike, which can itself move the marks.";
/** Over a whole session, these families have no mean z. */
const CORRELATIONS = ["synchrony", "convergence"];
const days = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

/** It loads when it is opened, since it reads every one of the sessions. @param {string} code */
export function trendView(code) {
  const measures = Object.values(feed.hello.measures).filter(
    ({ closer, family }) => closer && !CORRELATIONS.includes(family),
  );
  const choices = options(
    measures.map(({ name, label }) => [name, label]),
    feed.hello.primary,
  );
  const select = h("select", { onchange: () => attempt(load) }, ...choices);
  const picture = h("div");
  const element = h(
    "details",
    { class: "trend", ontoggle: () => element.open && attempt(load) },
    h("summary", {}, "Across sessions"),
    field("Measure", select),
    picture,
    h("p", { class: "muted" }, HOW),
  );

  async function load() {
    const measure = select.value;
    const trend = await request("GET", `trend?${new URLSearchParams({ code, measure })}`);
    if (measure === select.value) picture.replaceChildren(plot(trend));
  }
  return element;
}

/** A handful of points, so they are a table: each can be read aloud. @param {Trend} trend */
function plot({ sessions, series }) {
  if (!series.length) return h("p", {}, "No session had enough speech for this measure.");
  const ends = series.flatMap(({ cells }) =>
    cells.flatMap((cell) => (cell && "mean" in cell ? [-cell.low, cell.high] : [])),
  );
  const reach = Math.ceil(2 * Math.max(0.5, ...ends)) / 2;
  const methods = [...new Set(sessions.map(({ method }) => method).filter(Boolean))];
  const methodName = (/** @type {string} */ method) => `Method ${methods.indexOf(method) + 1}`;

  /** @param {TrendSession} session */
  function heading({ title, started, mode, setting, doubtful_roles: doubtful, method }) {
    const notes = [
      dated({ started, mode }, (iso) => days.format(new Date(iso))),
      setting === "call" && "Video call",
      doubtful && "Check who is who",
      method && methodName(method),
    ];
    return h(
      "th",
      { scope: "col", title: `${title}, ${dateAndTime(started)}` },
      mode !== "live" && h("bdi", {}, title),
      ...notes.map((note) => note && h("small", {}, note)),
    );
  }

  /** @param {TrendSeries} series */
  function row({ speaker, partner, cells }) {
    const replying = partner === null ? [] : [" replying to ", h("bdi", {}, partner)];
    const ticks = [reach, 0, -reach].map((tick) => h("small", {}, signed(tick)));
    const label = h(
      "div",
      {},
      h("span", {}, h("bdi", {}, speaker), ...replying),
      h("div", { class: "scale", "aria-hidden": "true" }, ...ticks),
    );
    return h(
      "tr",
      {},
      h("th", { scope: "row" }, label),
      ...cells.map((cell, place) => h("td", {}, mark(cell, sessions[place].setting, reach))),
    );
  }

  const table = h(
    "table",
    {},
    h("thead", {}, h("tr", {}, h("td"), ...sessions.map(heading))),
    h("tbody", {}, ...series.map(row)),
  );
  const key = methods.map((method) => h("li", {}, `${methodName(method)}: ${sentence(method)}`));
  return h(
    "div",
    {},
    h("div", { class: "rows", role: "group", "aria-label": "Sessions", tabindex: 0 }, table),
    methods.length > 0 && h("div", { class: "methods" }, METHODS, h("ul", {}, ...key)),
    sessions.some(({ mode }) => mode !== "live") && h("p", { class: "muted" }, RECORDINGS),
  );
}

/** @param {TrendCell} cell @param {string} setting @param {number} reach the end of the scale */
function mark(cell, setting, reach) {
  if (!cell || "missing" in cell) return h("small", {}, cell?.missing ?? "–");
  const height = (/** @type {number} */ value) => `${50 + (50 * value) / reach}%`;
  const words = `${signed(cell.mean)} (${signed(cell.low)} to ${signed(cell.high)})`;
  const [whisker, dot] = [h("i", { class: "whisker" }), h("i", { class: `dot ${setting}` })];
  whisker.style.bottom = height(cell.low);
  whisker.style.top = height(-cell.high);
  dot.style.bottom = height(cell.mean);
  return h("div", { class: "mark", role: "img", "aria-label": words, title: words }, whisker, dot);
}
