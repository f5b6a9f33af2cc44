// A measure's readings, speaker by speaker, over the band in which chance keeps them.

import { feed } from "../feed.js";
import { number, sentence, signed, withoutYet } from "../format.js";
import { addShape, colour, speakerColour } from "./palette.js";

/** @typedef {import("./chart.js").Figure} Figure */
/** @typedef {import("../vendor/uplot.js").default} Plot */
/** @typedef {{speaker: number, points: Point[]}} Line */

const Z_LIMIT = 4.3;
/** With less room than this for each turn, in pixels, its dot is left out. */
const DOT_ROOM = 5;
const MOST_BOLD_TURNS = 700;

/**
 * A line for each of the pair, or for everybody if the measure is about one voice alone.
 * @param {Measure} measure @param {number[]} pair @returns {Line[]}
 */
export function linesOf(measure, pair) {
  const { session } = feed;
  const alone = measure.closer === null || measure.family === "self";
  return (alone ? [...session.names.keys()] : pair).map((speaker) => {
    const partner = alone ? undefined : pair.find((other) => other !== speaker);
    return { speaker, points: session.points(measure.name, speaker, partner) };
  });
}

/** @param {Line[]} lines @param {Scale} scale */
const hasAny = (lines, scale) =>
  lines.some(({ points }) => points.some(({ reading }) => reading[scale] != null));

/** Raw values stand in until there is a z, so that there is something to see from the start.
 * @param {Line[]} lines @param {Scale} wanted @returns {Scale} */
export const usableScale = (lines, wanted) => (hasAny(lines, wanted) ? wanted : "value");

/** Why there is nothing on `scale`, in plain words. @param {Line[]} lines @param {Scale} scale */
function whyNothing(lines, scale) {
  if (hasAny(lines, scale)) return "";
  const latest = lines.flatMap(({ points }) => points.slice(-1)).sort((a, b) => b.turn - a.turn);
  const reason = latest[0]?.reading.missing;
  if (!feed.live)
    return sentence(`Not measured: ${withoutYet(reason ?? "there was not enough speech")}`);
  return sentence(reason ? `Waiting: ${reason}` : "Not enough speech yet");
}

/** @param {Reading | undefined} reading @param {Scale} scale */
export function readout(reading, scale) {
  const value = reading?.[scale];
  return value == null ? "–" : scale === "value" ? number(value) : signed(value);
}

/** The band's low, its high and the values, by turn. @param {Line} line @param {Scale} scale */
function columnsOf({ points }, scale) {
  /** @type {(number | undefined)[][]} */
  const columns = [0, 1, 2].map(() => new Array(feed.session.ends.length));
  const [lows, highs, values] = columns;
  for (const { turn, reading } of points) {
    const { band, smoothed_band: half } = reading;
    values[turn] = reading[scale];
    if (scale === "value" && band) [lows[turn], highs[turn]] = band;
    if (scale === "smoothed" && half) [lows[turn], highs[turn]] = [-half, half];
  }
  return columns;
}

/**
 * @param {Line[]} lines @param {Scale} scale @param {{large?: boolean}} options
 * @returns {Figure} with three series for each line: the band's low, its high, and the values
 */
export function measureFigure(lines, scale, { large = false } = {}) {
  const columns = lines.map((line) => columnsOf(line, scale));
  const edge = { width: 0, stroke: "transparent", show: scale !== "z" };
  const smooth = scale === "smoothed";
  // Thick dashes of hours of turns are a blot, and slow to draw. The large plot is short while live.
  const bold = smooth && ((large && feed.live) || feed.session.ends.length < MOST_BOLD_TURNS);
  const range = rangeOf(columns, scale);
  const note = whyNothing(lines, scale);
  const words = { ticks: [-0.72 * range[1], 0, 0.72 * range[1]], tickLabel: closeness };
  return {
    data: [feed.session.ends, ...columns.flat()],
    note,
    series: lines.flatMap(({ speaker }) => [
      edge,
      edge,
      {
        label: `speaker ${speaker}`,
        stroke: speakerColour(speaker) + (smooth ? "" : "88"),
        width: bold ? (large ? 3.5 : 2) : 1,
        dash: bold && speaker % 2 ? [7 * devicePixelRatio, 2.5 * devicePixelRatio] : [],
      },
    ]),
    bands: lines.map((_, i) => ({ series: [3 * i + 2, 3 * i + 1], fill: colour("band") })),
    range,
    ...(large ? words : note ? { ticks: [] } : scale === "value" ? {} : { ticks: [-2, 0, 2] }),
    under: (plot) => scale !== "value" && drawChance(plot, scale === "z" ? feed.hello.bandZ : 0),
    over: (plot) => drawDots(plot, lines, scale, large),
  };
}

/** @param {number} value */
const closeness = (value) => (value > 0 ? "closer" : value < 0 ? "further" : "as usual");

/** @param {(number | undefined)[][][]} columns @param {Scale} scale @returns {[number, number]} */
function rangeOf(columns, scale) {
  if (scale === "z") return [-Z_LIMIT, Z_LIMIT];
  let [low, high] = [Infinity, -Infinity];
  // The first bands rest on few moments, and are so wide that they would flatten the values.
  for (const [lows, highs, values] of columns)
    for (const value of values.concat(
      lows.findLast(Number.isFinite),
      highs.findLast(Number.isFinite),
    )) {
      if (value === undefined) continue;
      low = Math.min(low, value);
      high = Math.max(high, value);
    }
  if (scale === "smoothed") {
    const reach = Math.max(2.3, -1.1 * low, 1.1 * high);
    return [-reach, reach];
  }
  if (low > high) return [0, 1];
  const margin = 0.1 * (high - low || Math.abs(high) || 1);
  return [low - margin, high + margin];
}

/** @param {Plot} plot @param {number} half the band's half width, if it is constant */
function drawChance(plot, half) {
  const { ctx, bbox } = plot;
  const y = (/** @type {number} */ value) => plot.valToPos(value, "y", true);
  ctx.fillStyle = colour("band");
  // Twice, to match the shade where two speakers' bands overlap on the other scales.
  for (const _ of [0, 1]) ctx.fillRect(bbox.left, y(half), bbox.width, y(-half) - y(half));
  ctx.fillStyle = colour("line");
  ctx.fillRect(bbox.left, Math.round(y(0)), bbox.width, devicePixelRatio);
}

/**
 * Hollow where the signal was faulty or a correction outdated the value.
 * @param {Plot} plot @param {Line[]} lines @param {Scale} scale @param {boolean} large
 */
function drawDots(plot, lines, scale, large) {
  const { ctx, bbox } = plot;
  const { min = 0, max = 0 } = plot.scales.x;
  const radius = (large ? 5 : 2.8) * devicePixelRatio;
  const { ends } = feed.session;
  for (const { speaker, points } of lines) {
    const within = points.filter(({ turn }) => min <= ends[turn] && ends[turn] <= max);
    if (within.length * DOT_ROOM * devicePixelRatio > bbox.width) continue;
    const last = points.findLast(({ reading }) => reading[scale] != null);
    const [solid, hollow] = [new Path2D(), new Path2D()];
    for (const point of within) {
      const { reading, turn } = point;
      const value = reading[scale];
      const doubtful = reading.stale || feed.session.isFaulty(point);
      const plain = scale === "smoothed" && point !== last;
      if (value == null || (plain && !doubtful)) continue;
      const [x, y] = [plot.valToPos(ends[turn], "x", true), plot.valToPos(value, "y", true)];
      addShape(doubtful ? hollow : solid, speaker, x, y, radius);
    }
    ctx.fillStyle = ctx.strokeStyle = speakerColour(speaker);
    ctx.fill(solid);
    ctx.fillStyle = colour("surface");
    ctx.fill(hollow);
    ctx.setLineDash([]);
    ctx.lineWidth = 1.2 * devicePixelRatio;
    ctx.stroke(hollow);
  }
}
