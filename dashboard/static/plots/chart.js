// One plot on a shared time axis. It draws only while it is on screen and has something new.

import { player } from "../audio/player.js";
import { h, setText } from "../dom.js";
import { feed } from "../feed.js";
import { clock, number, seconds } from "../format.js";
import uPlot from "../vendor/uplot.js";
import { colour, hatching, theme } from "./palette.js";

/**
 * @typedef {object} Figure
 * @property {uPlot.AlignedData} data times, then a column for each series
 * @property {uPlot.Series[]} series
 * @property {[number, number]} range of the vertical axis
 * @property {uPlot.Band[]} [bands]
 * @property {number[]} [ticks] left out, they are chosen
 * @property {(value: number) => string} [tickLabel]
 * @property {string} [note] shown over the plot, such as what it is waiting for
 * @property {(plot: uPlot) => void} [under]
 * @property {(plot: uPlot) => void} [over]
 *
 * @typedef {object} Drawing
 * @property {string} label
 * @property {() => Figure} figure
 * @property {() => unknown} [key] whatever, besides the session's events, the figure depends on
 * @property {"top" | "bottom"} [times] where to write the times
 * @property {boolean} [large]
 * @property {boolean} [plain] without the session's markers and faults
 */

const TIME_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200];

/** Every open chart, by its element. @type {Map<Element, Chart>} */
export const charts = new Map();

export class Chart {
  /** @type {uPlot | null} */
  plot = null;
  #axis;
  #drawing;
  /** @type {Figure} */
  #figure = { data: [[]], series: [], range: [0, 1] };
  #drawn = { frame: "", content: "", range: "" };
  #session = feed.session;
  #size = { width: 0, height: 0 };
  #onScreen = false;
  #note = h("p", { class: "note" });
  #cursor = h("i", { class: "cursor" });
  #playhead = h("i", { class: "playhead" });
  #selection = h("i", { class: "selection" });
  #watchers;

  /** @param {TimeAxis} axis @param {Drawing} drawing */
  constructor(axis, drawing) {
    this.#axis = axis;
    this.#drawing = drawing;
    this.element = h("div", { class: "chart", role: "group", "aria-label": drawing.label });
    const resize = new ResizeObserver(([{ contentRect }]) => {
      this.#size = { width: Math.floor(contentRect.width), height: Math.floor(contentRect.height) };
      this.update();
    });
    const scroll = new IntersectionObserver((entries) => {
      this.#onScreen = entries[entries.length - 1].isIntersecting;
      feed.changed();
    });
    this.#watchers = [resize, scroll];
    for (const watcher of this.#watchers) watcher.observe(this.element);
    charts.set(this.element, this);
  }

  get onScreen() {
    return this.#onScreen;
  }

  update() {
    if (!this.#onScreen || !this.#size.width) return;
    const lasting = feed.session.faults.some((fault) => fault.end === null);
    const now = {
      frame: JSON.stringify([this.#size, theme()]),
      content: JSON.stringify([feed.session.version, feed.live, theme(), this.#drawing.key?.()]),
      range: String([this.#axis.range, lasting && Math.floor(feed.now)]),
    };
    const fresh = now.content !== this.#drawn.content || this.#session !== feed.session;
    if (fresh) this.#figure = this.#drawing.figure();
    const { data, series, bands, note } = this.#figure;
    now.frame += JSON.stringify([series, bands]);
    if (now.frame !== this.#drawn.frame) this.#build(data);
    else if (fresh || now.range !== this.#drawn.range) this.plot?.setData(data);
    this.#drawn = now;
    this.#session = feed.session;
    setText(this.#note, note ?? "");
    this.#placeLines();
  }

  close() {
    for (const watcher of this.#watchers) watcher.disconnect();
    this.plot?.destroy();
    charts.delete(this.element);
  }

  /** @param {uPlot.AlignedData} data */
  #build(data) {
    this.plot?.destroy();
    const { times, large, plain } = this.#drawing;
    const { series, bands, ticks } = this.#figure;
    const text = {
      font: `${large ? 16 : 12}px ${getComputedStyle(this.element).fontFamily}`,
      stroke: colour("muted"),
      ticks: { show: false },
      gap: 5,
    };
    /** @type {uPlot.Options} */
    const options = {
      ...this.#size,
      padding: [times === "top" ? 0 : 7, large ? 26 : 16, times === "bottom" ? 0 : 7, 0],
      legend: { show: false },
      cursor: {
        show: this.#axis.interactive,
        x: false,
        y: false,
        points: { show: false },
        drag: { setScale: false, dist: 6 },
        bind: { dblclick: () => () => null },
      },
      scales: {
        x: { time: false, range: () => this.#axis.range },
        y: { range: () => this.#figure.range },
      },
      axes: [
        {
          ...text,
          side: times === "top" ? 0 : 2,
          size: times ? (large ? 28 : 22) : 0,
          space: large ? 110 : 80,
          incrs: TIME_STEPS,
          grid: { stroke: colour("grid"), width: 1 },
          values: (_, splits) => splits.map((time) => (times ? clock(time) : "")),
        },
        {
          ...text,
          size: large ? 92 : 46,
          space: 26,
          grid: { show: false },
          splits: ticks && (() => this.#figure.ticks ?? []),
          values: (_, splits) => splits.map(this.#figure.tickLabel ?? number),
        },
      ],
      series: [{}, ...series.map((each) => ({ ...each, points: { show: false } }))],
      bands: bands?.map((band) => ({ ...band })),
      hooks: {
        drawAxes: [(plot) => clipped(plot, this.#figure.under)],
        draw: [(plot) => clipped(plot, this.#figure.over, plain ? undefined : drawEvents)],
        setSelect: [(plot) => this.#zoomToSelection(plot)],
      },
    };
    this.plot = new uPlot(options, data, this.element);
    this.plot.over.append(this.#selection, this.#playhead, this.#cursor, this.#note);
    if (this.#axis.interactive) this.#listen(this.plot);
  }

  /** @param {uPlot} plot */
  #listen(plot) {
    const axis = this.#axis;
    /** @param {MouseEvent} event */
    const timeOf = (event) =>
      plot.posToVal(event.clientX - plot.over.getBoundingClientRect().left, "x");
    /** @param {number | null} time */
    const point = (time) => {
      axis.pointer = time;
      feed.changed();
    };
    plot.over.addEventListener("pointermove", (event) => point(timeOf(event)));
    plot.over.addEventListener("pointerleave", () => point(null));
    plot.over.addEventListener("click", (event) => axis.select(feed.session.turnAt(timeOf(event))));
    /** @param {WheelEvent} event */
    const wheel = (event) => {
      if (event.ctrlKey) axis.zoom(Math.exp(event.deltaY / 200));
      else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) axis.pan(event.deltaX / 800);
      else return;
      event.preventDefault();
    };
    plot.over.addEventListener("wheel", wheel, { passive: false });
  }

  /** @param {uPlot} plot */
  #zoomToSelection(plot) {
    const { left, width } = plot.select;
    if (width > 0) this.#axis.show(plot.posToVal(left, "x"), plot.posToVal(left + width, "x"));
    plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
  }

  /** These move often, so they are elements over the canvas and cost no redraw. */
  #placeLines() {
    const { range, pointer, selected } = this.#axis;
    const turn = selected === null ? undefined : feed.session.turns[selected];
    const playing = player.playing ? player.time : null;
    place(this.#cursor, range, pointer);
    place(this.#playhead, range, feed.live ? feed.now : playing);
    place(this.#selection, range, turn ? seconds(turn.start) : null, turn && seconds(turn.end));
  }
}

/** @typedef {import("./axis.js").TimeAxis} TimeAxis */

/**
 * @param {HTMLElement} line @param {[number, number]} range @param {number | null} start
 * @param {number} [end]
 */
function place(line, [from, to], start, end = start ?? 0) {
  const hidden = start === null || end < from || start > to;
  if (line.hidden !== hidden) line.hidden = hidden;
  if (hidden) return;
  const share = (/** @type {number} */ time) => (time - from) / (to - from);
  const [left, right] = [Math.max(0, share(start)), Math.min(1, share(end))];
  line.style.left = `${(100 * left).toFixed(1)}%`;
  line.style.width = `${(100 * (right - left)).toFixed(1)}%`;
}

/** @param {uPlot} plot @param {(((plot: uPlot) => void) | undefined)[]} painters */
function clipped(plot, ...painters) {
  const { ctx, bbox } = plot;
  for (const paint of painters) {
    if (!paint) continue;
    ctx.save();
    ctx.beginPath();
    ctx.rect(bbox.left, 0, bbox.width + 6 * devicePixelRatio, ctx.canvas.height);
    ctx.clip();
    paint(plot);
    ctx.restore();
  }
}

/** Hatches the stretches that were faulty or excluded, and draws the markers. @param {uPlot} plot */
function drawEvents(plot) {
  const { ctx, bbox } = plot;
  const x = (/** @type {number} */ time) => plot.valToPos(time, "x", true);
  const { faults, withheld, corrections, markers } = feed.session;
  const spans = [
    ...faults.map(({ start, end }) => [start, end ?? feed.now]),
    ...withheld.map((span) => span.map(seconds)),
    ...corrections.flatMap((c) => (c.kind === "Exclusion" ? [[c.start, c.end].map(seconds)] : [])),
  ];
  if (spans.length) ctx.fillStyle = hatching(colour("hatch"), "transparent", true);
  for (const [start, end] of spans)
    ctx.fillRect(x(start), bbox.top, Math.max(2, x(end) - x(start)), bbox.height);
  ctx.fillStyle = colour("muted");
  for (const marker of markers)
    ctx.fillRect(Math.round(x(seconds(marker.time))), bbox.top, devicePixelRatio, bbox.height);
}
