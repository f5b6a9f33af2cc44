// The rows of the detail view: words on the left, a plot, and its values at the cursor.

import { h, named, render, setText, swatch } from "../dom.js";
import { feed } from "../feed.js";
import { capitalised, clock, percent, seconds } from "../format.js";
import { affectCaveat, affectFigure, posteriorsOf, textureOf } from "../plots/affect.js";
import { Chart } from "../plots/chart.js";
import { linesOf, measureFigure, readout, usableScale } from "../plots/measure.js";
import { timelineFigure } from "../plots/timeline.js";
import { isSpeaking, talkShare } from "./signal.js";

/** @typedef {import("../plots/axis.js").TimeAxis} TimeAxis */
/** @typedef {{scale: Scale, pair: number[]}} Choice */

/** The last of `items` whose turn had begun by the cursor.
 * @template {{turn: number}} Item @param {Item[]} items @param {TimeAxis} axis */
function atCursor(items, { cursor }) {
  if (cursor === null) return items.at(-1);
  return items.findLast(({ turn }) => seconds(feed.session.turns[turn].start) <= cursor);
}

/** @param {Measure} measure @param {TimeAxis} axis @param {Choice} choice @returns {View} */
export function measureRow(measure, axis, choice) {
  /** @type {ReturnType<typeof linesOf>} */
  let lines = [];
  /** @type {Scale} */
  let scale = "value";
  const chart = new Chart(axis, {
    label: `Plot of ${measure.label}`,
    key: () => choice,
    figure() {
      lines = linesOf(measure, choice.pair);
      scale = usableScale(lines, choice.scale);
      return measureFigure(lines, scale);
    },
  });
  const tags = h("span", { class: "tags" });
  const values = h("div", { class: "values" });
  const words = h(
    "div",
    { class: "words" },
    h("h3", {}, measure.label),
    h("p", {}, measure.meaning, tags),
  );
  const element = h(
    "div",
    { class: "row", "data-measure": measure.name },
    words,
    chart.element,
    values,
  );

  function caption() {
    if (scale !== "value") return `${scale === "z" ? "z" : "smoothed z"}; higher is closer`;
    if (!measure.closer) return measure.unit;
    return `${scale === choice.scale ? measure.unit : "raw, with no z"}; ${measure.closer} is closer`;
  }

  function update() {
    const distorted = measure.distorted_by_calls && feed.session.started?.setting === "call";
    chart.update();
    const stale = lines.some(({ points }) => points.at(-1)?.reading.stale);
    const marks = [distorted && "Distorted by calls", stale && "Outdated where hollow"].filter(
      Boolean,
    );
    render(tags, marks, () => marks.map((mark) => h("span", { class: "tag" }, mark)));
    if (!chart.onScreen) return;
    const { names } = feed.session;
    const texts = lines.map(({ points }) => readout(atCursor(points, axis)?.reading, scale));
    render(values, [texts, names, choice.pair, caption()], () => [
      ...lines.map(({ speaker }, i) =>
        h("p", {}, named(speaker, names[speaker]), h("b", {}, texts[i])),
      ),
      h("small", {}, caption()),
    ]);
  }
  return { element, update, close: () => chart.close() };
}

/** @param {number} speaker @param {TimeAxis} axis @returns {View} */
export function affectRow(speaker, axis) {
  /** @type {Affect[]} */
  let events = [];
  const chart = new Chart(axis, {
    label: `Plot of speaker ${speaker + 1}'s affect`,
    figure() {
      events = posteriorsOf(speaker);
      return affectFigure(speaker);
    },
  });
  const [title, values] = [h("h3"), h("div", { class: `values speaker-${speaker % 3}` })];
  const meaning = h("p", {}, "How likely each class is, from the sound alone.");
  const words = h("div", { class: "words" }, title, meaning);
  const element = h(
    "div",
    { class: "row affect", "data-affect": speaker },
    words,
    chart.element,
    values,
  );

  function update() {
    const name = feed.session.names[speaker];
    chart.update();
    const stale = events.at(-1)?.stale;
    render(title, [name, stale], () => [
      "Affect of ",
      h("bdi", {}, name),
      stale && h("span", { class: "tag" }, "Outdated where faded"),
    ]);
    if (!chart.onScreen) return;
    const odds = atCursor(events, axis)?.probabilities;
    const classes = feed.session.affectModel?.classes ?? [];
    render(values, [odds, classes], () =>
      classes.map((each) => {
        const key = h(
          "span",
          { class: "named" },
          h("i", { class: `texture ${textureOf(each)}` }),
          capitalised(each),
        );
        return h("p", {}, key, h("b", {}, odds ? percent(odds[each]) : "–"));
      }),
    );
  }
  return { element, update, close: () => chart.close() };
}

/** @returns {View} */
export function caveatRow() {
  const element = h("p", { class: "caveat" });
  const update = () => {
    const { estimatesAffect, affectModel } = feed.session;
    render(element, [estimatesAffect, affectModel], () =>
      estimatesAffect ? affectCaveat() : ["Affect is not estimated in this session."],
    );
  };
  return { element, update };
}

/** It is also the keyboard's way from turn to turn. @param {TimeAxis} axis @returns {View} */
export function timelineRow(axis) {
  const chart = new Chart(axis, { label: "Turns", times: "top", figure: timelineFigure });
  const [lanes, shares] = [h("div", { class: "lanes" }), h("div", { class: "lanes values" })];
  const time = h("small");
  const attributes = { role: "slider", tabindex: 0, "aria-label": "Turn", "aria-valuemin": 0 };
  const slider = h("div", { class: "turns", ...attributes, onkeydown: step }, chart.element);
  const element = h(
    "div",
    { class: "row timeline" },
    h("div", { class: "words" }, h("h3", {}, "Who is speaking"), lanes),
    slider,
    h("div", {}, time, shares),
  );

  /** @param {KeyboardEvent} event */
  function step(event) {
    const { turns } = feed.session;
    const [here, last] = [axis.selected, turns.length - 1];
    /** @type {Record<string, number>} */
    const targets = {
      ArrowRight: (here ?? -1) + 1,
      ArrowLeft: (here ?? last + 1) - 1,
      PageDown: (here ?? 0) + 10,
      PageUp: (here ?? last) - 10,
      Home: 0,
      End: last,
    };
    if (!(event.key in targets)) return;
    event.preventDefault();
    axis.select(turns[Math.max(0, Math.min(last, targets[event.key]))]);
  }

  function update() {
    const { names, turns } = feed.session;
    const speaking = names.map((_, id) => isSpeaking(id));
    const talk = names.map((_, id) => talkShare(id, axis.cursor));
    element.style.setProperty("--lanes", String(names.length));
    render(lanes, [names, speaking], () =>
      names.map((name, id) => {
        const lit = speaking[id] && h("span", { class: "speaking" }, "speaking");
        return h("p", { class: `speaker-${id % 3}` }, named(id, name), lit);
      }),
    );
    render(shares, talk, () =>
      talk.map((share, id) =>
        h("p", {}, h("span", { class: "named" }, swatch(id), "Talk share"), h("b", {}, share)),
      ),
    );
    setText(time, axis.cursor === null ? "Latest values" : `Values at ${clock(axis.cursor)}`);
    const turn = axis.selected === null ? undefined : turns[axis.selected];
    slider.ariaValueMax = String(turns.length);
    slider.ariaValueNow = String(turn ? turn.id + 1 : 0);
    slider.ariaValueText = turn
      ? `${names[turn.speaker]} at ${clock(seconds(turn.start))}`
      : "None";
    chart.update();
  }
  return { element, update, close: () => chart.close() };
}
