// One turn beside the turn before it.

import { request, sessionPath } from "../api.js";
import { player } from "../audio/player.js";
import { attempt, button, h, named, render } from "../dom.js";
import { feed } from "../feed.js";
import { clock, seconds } from "../format.js";
import { TimeAxis } from "../plots/axis.js";
import { Chart } from "../plots/chart.js";
import { speakerColour } from "../plots/palette.js";
import uPlot from "../vendor/uplot.js";
import { canCorrect, correct } from "./corrections.js";

/** @typedef {{turn: Turn, sound: TurnSound}} Side */
/** @typedef {(sound: TurnSound) => [number[], (number | null)[]]} Curve */

const LONGEST_STEP = 0.5;

/** @param {"pitch" | "loudness"} cue @returns {Curve} */
const contour =
  (cue) =>
  ({ contours }) =>
    contours
      ? [contours[cue].map((_, i) => seconds(contours.start + i * contours.step)), contours[cue]]
      : [[], []];

/** Broken where CED did not listen, as in the middle of a long turn. @type {Curve} */
const attention = (sound) => {
  const points = sound.attention.flatMap(([samples, weight], index, all) => {
    const time = seconds(samples);
    const skipped = index > 0 && time - seconds(all[index - 1][0]) > LONGEST_STEP;
    return [...(skipped ? [{ time: time - LONGEST_STEP, weight: null }] : []), { time, weight }];
  });
  return [points.map(({ time }) => time), points.map(({ weight }) => weight)];
};

/** @param {Turn} turn */
const tags = ({ flags }) => flags.map((flag) => h("span", { class: "tag" }, flag));

/** Spans just the turns that are being compared. */
class PairAxis extends TimeAxis {
  /** @type {Side[]} */
  sides = [];

  /** @returns {[number, number]} */
  get range() {
    const times = this.sides.flatMap(({ turn }) => [seconds(turn.start), seconds(turn.end)]);
    return times.length ? [Math.min(...times), Math.max(...times)] : [0, 1];
  }
}

/** @param {TimeAxis} shared @returns {View} */
export function turnView(shared) {
  const axis = new PairAxis();
  /** @type {Turn | undefined} */
  let shown;
  let loads = 0;

  /** @param {string} label @param {Curve} curve @param {boolean} filled */
  function panel(label, curve, filled = false) {
    const chart = new Chart(axis, {
      label,
      times: "bottom",
      plain: true,
      key: () => loads,
      figure() {
        const tables = axis.sides.map(({ sound }) => curve(sound));
        const values = tables.flatMap(([, column]) => column.filter((value) => value !== null));
        const [low, high] = values.length ? [Math.min(...values), Math.max(...values)] : [0, 1];
        const margin = 0.1 * (high - low) || 1;
        const series = axis.sides.map(({ turn }) => {
          const stroke = speakerColour(turn.speaker);
          return { stroke, width: filled ? 1 : 1.5, fill: filled ? `${stroke}55` : undefined };
        });
        const note = values.length ? "" : "Nothing was measured here.";
        const range = /** @type {[number, number]} */ ([filled ? 0 : low - margin, high + margin]);
        const data = uPlot.join([[axis.range], ...tables]);
        return { data, series, range, note, ticks: filled || note ? [] : undefined };
      },
    });
    return { chart, element: h("figure", {}, h("figcaption", {}, label), chart.element) };
  }

  const panels = [
    panel("Pitch, in Hz", contour("pitch")),
    panel("Loudness, in dB", contour("loudness")),
    panel("Where CED’s attention fell", attention, true),
  ];
  const [title, actions] = [h("h2"), h("div", { class: "buttons" })];
  const element = h(
    "section",
    { class: "inspector", "aria-label": "Turn", hidden: true },
    h("header", {}, title, actions),
    h("div", { class: "panels" }, ...panels.map((each) => each.element)),
  );

  /** @param {Turn} turn */
  async function load(turn) {
    const { name, turns } = feed.session;
    const { previous, response } = await request("GET", `${sessionPath(name)}/turns/${turn.id}`);
    if (turn !== shown) return;
    const before = turns[turn.id - 1];
    axis.sides = [
      ...(before ? [{ turn: before, sound: previous }] : []),
      { turn, sound: response },
    ];
    panels[2].element.hidden = !response.attention.length;
    loads += 1;
    feed.changed();
  }

  /** @param {Turn} turn */
  function buttons(turn) {
    const [start, end] = [seconds(turn.start), seconds(turn.end)];
    const edits = canCorrect() && !turn.flags.includes("excluded");
    const others = [...feed.session.names.entries()].filter(([id]) => id !== turn.speaker);
    return [
      player.available && !feed.live && button("Play both", () => player.play(axis.range[0], end)),
      player.available && !feed.live && button("Play turn", () => player.play(start, end)),
      ...others.map(
        ([speaker, name]) =>
          edits && button(`Give to ${name}`, () => correct("reassign", { turn: turn.id, speaker })),
      ),
      edits && button("Exclude", () => correct("exclude", { start, end })),
      button("Close", () => shared.select(undefined)),
    ];
  }

  function update() {
    const { names, turns } = feed.session;
    const turn = shared.selected === null ? undefined : turns[shared.selected];
    element.hidden = !turn;
    if (turn !== shown) {
      shown = turn;
      if (turn) attempt(() => load(turn));
    }
    if (!turn) return;
    const before = turns[turn.id - 1];
    render(title, [turn, before, names], () => [
      named(turn.speaker, names[turn.speaker]),
      ` at ${clock(seconds(turn.start))}`,
      ...tags(turn),
      before &&
        h("span", { class: "muted" }, " after ", named(before.speaker, names[before.speaker])),
      ...(before ? tags(before) : []),
    ]);
    render(actions, [turn, names, player.available, feed.live], () => buttons(turn));
    for (const { chart } of panels) chart.update();
  }

  function close() {
    for (const { chart } of panels) chart.close();
  }
  return { element, update, close };
}
