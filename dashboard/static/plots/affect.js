// A speaker's affect posterior, stacked. Classes differ in texture, so that no colour is a verdict.

import { h } from "../dom.js";
import { feed } from "../feed.js";
import { percent, seconds, sentence, withoutYet } from "../format.js";
import uPlot from "../vendor/uplot.js";
import { colour, hatching, speakerColour } from "./palette.js";

/** @type {Record<string, string>} */
const TEXTURES = { positive: "solid", neutral: "pale", negative: "striped" };

/** @param {string} name */
export function textureOf(name) {
  const place = feed.session.affectModel?.classes.indexOf(name) ?? 0;
  return TEXTURES[name] ?? Object.values(TEXTURES)[place % 3];
}

/** @param {number} speaker */
export const posteriorsOf = (speaker) =>
  feed.session.affectOf(speaker).filter((event) => event.probabilities);

/** Why a speaker has no posterior. @param {number} speaker */
export function whyNoAffect(speaker) {
  const reason = feed.session.affectOf(speaker).at(-1)?.missing;
  if (!feed.live) return sentence(withoutYet(reason ?? "There was not enough speech"));
  return sentence(reason ?? "Not enough speech yet");
}

/** What the model is, and what it is not for. It goes wherever its posteriors are shown. */
export function affectCaveat() {
  const model = feed.session.affectModel;
  const facts = model && [
    ["Affect model", model.name],
    ["Trained on", model.trained_on],
    ["Relative to", model.relative_to],
  ];
  return [
    ...(facts ?? []).flatMap(([term, text]) => [
      h("b", {}, `${term}: `),
      `${text.replace(/\.$/, "")}. `,
    ]),
    h("b", {}, "Not for grading a clinician or judging anyone’s safety."),
  ];
}

/**
 * Each series is the top of a class's layer; the first class lies highest.
 * @param {number} speaker @returns {import("./chart.js").Figure}
 */
export function affectFigure(speaker) {
  const { session } = feed;
  const classes = session.affectModel?.classes ?? [];
  const events = posteriorsOf(speaker);
  const times = events.map(({ turn }) => session.ends[turn]);
  if (events.length === 1) {
    // One point has no area, so the first posterior spans its own turn.
    times.unshift(seconds(session.turns[events[0].turn].start));
    events.push(events[0]);
  }
  const tops = classes.map((_, index) => {
    const below = classes.slice(index);
    return events.map((e) => below.reduce((sum, name) => sum + (e.probabilities?.[name] ?? 0), 0));
  });
  const firstStale = times[events.findIndex((event) => event.stale)];
  return {
    data: [times, ...tops],
    series: classes.map((name) => ({
      label: name,
      width: 0,
      stroke: speakerColour(speaker),
      paths: uPlot.paths.linear?.(),
      fill: () => fillFor(speaker, textureOf(name)),
    })),
    range: [0, 1],
    ticks: [0, 1],
    tickLabel: percent,
    note: events.length ? "" : whyNoAffect(speaker),
    over: (plot) => {
      if (firstStale === undefined) return;
      const left = plot.valToPos(firstStale, "x", true);
      plot.ctx.fillStyle = `${colour("surface")}a0`;
      plot.ctx.fillRect(left, 0, plot.ctx.canvas.width - left, plot.ctx.canvas.height);
    },
  };
}

/** @param {number} speaker @param {string} texture */
function fillFor(speaker, texture) {
  if (texture === "striped") return hatching(speakerColour(speaker), colour("surface"));
  return texture === "solid" ? speakerColour(speaker) : colour("pale");
}
