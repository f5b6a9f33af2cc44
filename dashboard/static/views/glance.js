// The session from a metre away, in plain words.

import { h, named, render, setText } from "../dom.js";
import { feed } from "../feed.js";
import { capitalised, percent, signed } from "../format.js";
import { posteriorsOf, textureOf, whyNoAffect } from "../plots/affect.js";
import { TimeAxis } from "../plots/axis.js";
import { Chart } from "../plots/chart.js";
import { linesOf, measureFigure } from "../plots/measure.js";
import { pairChooser } from "./pair.js";
import { caveatRow } from "./rows.js";
import { isSpeaking, talkShare } from "./signal.js";

const RECENT_SECONDS = 600;
/** A class with less than this is not named as the likeliest. */
const CLEAR_LEAD = 0.6;

/** `usual` is the largest change that is not put into words; `reach` is the end of the gauge. */
const GAUGES = [
  { measure: "pitch_vs_baseline", label: "Pitch", words: ["Lower", "Higher"], usual: 1, reach: 6 },
  {
    measure: "loudness_vs_baseline",
    label: "Loudness",
    words: ["Softer", "Louder"],
    usual: 2,
    reach: 12,
  },
];

const yet = () => (feed.live ? " yet" : "");

/** @returns {View & {tools: HTMLElement}} */
export function glanceView() {
  const measure = feed.hello.measures[feed.hello.primary];
  const [chooser, caveat] = [pairChooser(), caveatRow()];
  const lines = () => linesOf(measure, chooser.pair());
  const chart = new Chart(new TimeAxis({ recent: RECENT_SECONDS }), {
    label: `Plot of ${measure.label}, smoothed`,
    times: "bottom",
    large: true,
    key: chooser.pair,
    figure: () => measureFigure(lines(), "smoothed", { large: true }),
  });
  const [people, findings] = [h("div", { class: "people" }), h("div", { class: "findings" })];
  const remark = h("p", { class: "remark" });
  const primary = h(
    "section",
    { class: "card primary-measure", "data-measure": measure.name },
    h("div", {}, h("h2", {}, measure.label), findings, remark),
    chart.element,
  );
  const element = h("div", { class: "glance" }, people, primary, caveat.element);
  let drawn = feed.session;
  let edition = 0;

  function update() {
    const { session } = feed;
    if (drawn !== session) [drawn, edition] = [session, edition + 1];
    const { names } = session;
    const key = [edition, session.version, feed.live];
    chooser.update();
    render(people, key, () => names.map(personCard));
    for (const [id, card] of [...people.children].entries())
      card.classList.toggle("lit", isSpeaking(id));
    render(findings, [key, chooser.pair()], () =>
      lines().map((line) => finding(line, chooser.pair())),
    );
    const distorted = measure.distorted_by_calls && session.started?.setting === "call";
    setText(
      remark,
      "Averaged over recent replies; the grey band is what chance gives. Closer is neither " +
        `better nor worse.${distorted ? " Calls distort this measure." : ""}`,
    );
    chart.update();
    caveat.update();
  }
  return {
    element,
    tools: h("div", { class: "tools" }, chooser.element),
    update,
    close: () => chart.close(),
  };
}

/** @param {import("../plots/measure.js").Line} line @param {number[]} pair */
function finding({ speaker, points }, pair) {
  const { names } = feed.session;
  const last = points.findLast(({ reading }) => reading.smoothed != null);
  const { smoothed = 0, smoothed_band: band = 0 } = last?.reading ?? {};
  const words =
    Math.abs(smoothed) <= band
      ? "About as close as at other moments"
      : `${smoothed > 0 ? "Closer" : "Further apart"} than at other moments`;
  const partner = names[pair.find((other) => other !== speaker) ?? 0];
  const doubtful = last && feed.session.isFaulty(last);
  return h(
    "div",
    {},
    h("p", {}, named(speaker, names[speaker]), " replying to ", h("bdi", {}, partner)),
    h("strong", { class: last ? "" : "waiting" }, last ? words : `Not enough speech${yet()}`),
    doubtful && h("span", { class: "tag" }, "Faulty signal"),
  );
}

/** @param {string} name @param {number} speaker */
function personCard(name, speaker) {
  const share = h("p", { class: "share" }, h("b", {}, talkShare(speaker)), " of the talk");
  const heading = h("h2", {}, named(speaker, name));
  return h(
    "section",
    { class: `card person speaker-${speaker % 3}` },
    h("header", {}, heading, h("span", { class: "speaking" }, "speaking"), share),
    ...GAUGES.map((gauge) => gaugeLine(gauge, speaker)),
    feed.session.estimatesAffect && affectLine(speaker),
  );
}

/** @param {string} label @param {HTMLElement} picture @param {string} words @param {string} small */
function cardLine(label, picture, words, small, waiting = false) {
  const text = h(
    "p",
    {},
    h("strong", { class: waiting ? "waiting" : "" }, words),
    h("small", {}, small),
  );
  return h("div", { class: "line" }, h("span", {}, label), picture, text);
}

/** @param {(typeof GAUGES)[number]} gauge @param {number} speaker */
function gaugeLine({ measure, label, words, usual, reach }, speaker) {
  const points = feed.session.points(measure, speaker);
  const last = points.findLast(({ reading }) => reading.value != null);
  const value = last?.reading.value;
  const gauge = h("span", { class: "gauge" });
  if (!last || value == null)
    return cardLine(label, gauge, `No baseline${yet()}`, "It needs a few turns", true);
  const needle = gauge.appendChild(h("i"));
  needle.style.left = `${50 + 50 * Math.max(-1, Math.min(1, value / reach))}%`;
  const { unit, distorted_by_calls: fragile } = feed.hello.measures[measure];
  const call = fragile && feed.session.started?.setting === "call" ? "; distorted by the call" : "";
  const fault = feed.session.isFaulty(last) ? "; faulty signal" : "";
  const text = Math.abs(value) <= usual ? "As usual" : `${words[value > 0 ? 1 : 0]} than usual`;
  return cardLine(label, gauge, text, `${signed(value)} ${unit} in the last turn${call}${fault}`);
}

/** @param {number} speaker */
function affectLine(speaker) {
  const last = posteriorsOf(speaker).at(-1);
  const bar = h("span", { class: "odds" });
  if (!last?.probabilities)
    return cardLine("Affect", bar, `No estimate${yet()}`, whyNoAffect(speaker), true);
  const odds = Object.entries(last.probabilities);
  for (const [name, share] of odds)
    bar.appendChild(h("i", { class: `texture ${textureOf(name)}` })).style.width =
      `${100 * share}%`;
  const [leader, lead] = odds.reduce((best, each) => (each[1] > best[1] ? each : best));
  const words = lead < CLEAR_LEAD ? "Unclear" : `${lead < 0.85 ? "Perhaps" : "Likely"} ${leader}`;
  const figures = odds.map(([name, share]) => `${name} ${percent(share)}`).join(" · ");
  const outdated = last.stale ? " (outdated)" : "";
  return cardLine("Affect", bar, `${words}${outdated}`, capitalised(figures));
}
