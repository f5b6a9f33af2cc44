// What is being heard right now.

import { h, setText } from "../dom.js";
import { feed } from "../feed.js";
import { percent } from "../format.js";

const QUIETEST = -70;

/** @param {number} speaker */
export const isSpeaking = (speaker) =>
  feed.live && feed.state.phase === "running" && feed.pulse.speakers.includes(speaker);

/** @param {number} speaker @param {number | null} until in seconds; null is so far */
export function talkShare(speaker, until = null) {
  const talk = until === null ? feed.session.talk : feed.session.talkUntil(until);
  const total = talk.reduce((sum, each) => sum + each, 0);
  return total ? percent((talk[speaker] ?? 0) / total) : "–";
}

export function levelMeter() {
  const bar = h("i");
  const limits = { "aria-valuemin": QUIETEST, "aria-valuemax": 0 };
  const element = h(
    "span",
    { class: "meter", role: "meter", "aria-label": "Level", ...limits },
    bar,
  );
  /** @param {number[]} decibels of each channel */
  const show = (decibels) => {
    const level = Math.round(Math.min(0, Math.max(QUIETEST, ...decibels)));
    element.ariaValueNow = String(level);
    bar.style.scale = `${1 - level / QUIETEST} 1`;
  };
  show([]);
  return { element, show };
}

/** The level, and whether the sound can be trusted. @returns {View} */
export function signalView() {
  const [meter, words] = [levelMeter(), h("span")];
  const element = h("p", { class: "signal" }, meter.element, words);

  function summary() {
    const { faults } = feed.session;
    if (!feed.live) return faults.length ? "Signal had faults" : "No faults in the signal";
    const { phase, source, microphoneHeld } = feed.state;
    const fed = feed.pulse.decibels.length && (source !== "browser" || microphoneHeld);
    if (phase !== "running" || !fed) return "Not listening";
    if (faults.some((fault) => fault.end === null)) return "Signal is faulty";
    return feed.pulse.tellingApart ? "Telling the voices apart" : "Signal is clear";
  }

  function update() {
    meter.element.hidden = !feed.live;
    meter.show(feed.state.phase === "running" ? feed.pulse.decibels : []);
    setText(words, summary());
  }
  return { element, update };
}
