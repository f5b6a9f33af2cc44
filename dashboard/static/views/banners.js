// What the user must know before trusting the plots, or must do for the session to go on.

import { capture, wanted } from "../audio/capture.js";
import { player } from "../audio/player.js";
import { attempt, button, h, render } from "../dom.js";
import { feed } from "../feed.js";
import { canContinue, continueDialog } from "./begin.js";
import { detailsDialog, namesDialog } from "./dialogs.js";

const NOTICE_SECONDS = 60;
const NAME_BOTH =
  "If two people spoke, they sounded too alike: name both before you start, " +
  "and less evidence is needed to part them.";

/** @typedef {[text: string, verb?: string, action?: () => unknown]} Banner */

const takeMicrophone = () => capture.open({ call: feed.state.call });

/** @returns {Banner} */
function noSound() {
  if (capture.unplugged)
    return [
      `Waiting for the microphone “${capture.unplugged}”. With another, the turns will be marked.`,
      "Use the default microphone",
      takeMicrophone,
    ];
  const verb = feed.state.call
    ? "Share the microphone and the call"
    : "Use this browser’s microphone";
  return ["No page is sending sound to this session.", verb, takeMicrophone];
}

/** As `too_few_voices` in processors/store/provenance.py. @returns {Banner | false} */
function tooFewVoices() {
  const voices = feed.session.talk.filter(Boolean).length;
  if (!voices) return ["No speech was heard, so there is nothing to measure."];
  const reason = "Only one voice was heard, so there is no entrainment to measure.";
  return voices === 1 && [countedUnaided() ? `${reason} ${NAME_BOTH}` : reason];
}

/** False for observers, who are not sent these settings and cannot start a session. */
function countedUnaided() {
  const { voices, channels, call_voices, enrolment } = feed.session.started?.settings.hearing ?? {};
  return enrolment && enrolment.length < 2 && !(voices || channels || call_voices);
}

/** @returns {(Banner | false | null | undefined | "")[]} */
function banners() {
  const { session, state, live, isHost } = feed;
  const linked = session.details?.linked_file;
  const faults = session.faults.filter((fault) => live && fault.end === null);
  const notices = session.notices.filter(({ time }) => live && feed.now - time < NOTICE_SECONDS);
  const failure = (feed.current && state.message) || session.notices.at(-1)?.text;
  return [
    session.started && session.ended === "failed" && [`The session ended early. ${failure ?? ""}`],
    session.started &&
      feed.current &&
      session.ended !== "failed" &&
      state.message && [state.message],
    session.started &&
      !live &&
      !session.ended && [
        "This session was interrupted, or is running elsewhere. This is what it has saved.",
        canContinue() ? "Continue it" : undefined,
        continueDialog,
      ],
    session.ended && tooFewVoices(),
    live && state.phase === "paused" && ["Paused. Nothing is being analysed or kept."],
    live && wanted() && !state.microphoneHeld && !capture.active && noSound(),
    ...faults.map(({ detail }) => /** @type {Banner} */ ([detail])),
    ...notices.map(({ text }) => /** @type {Banner} */ ([text])),
    isHost &&
      session.rolesInDoubt && [
        "It is not certain who is who. Listen, then name the voices.",
        "Name them",
        namesDialog,
      ],
    isHost &&
      linked &&
      !player.available && [
        `Choose ${linked} to play this session.`,
        "Choose the file",
        detailsDialog,
      ],
  ];
}

/** @returns {View} */
export function bannersView() {
  const element = h("div", { class: "banners", role: "status" });
  // A page opened by `live --device browser`, or reloaded, is meant to be the microphone.
  const taken = feed.state.microphoneHeld || capture.active || capture.unplugged;
  if (feed.live && wanted() && !feed.state.call && !taken) attempt(takeMicrophone);

  function update() {
    const shown = /** @type {Banner[]} */ (banners().filter(Boolean));
    render(element, shown, () =>
      shown.map(([text, verb, action]) =>
        h("p", {}, h("span", {}, text), verb && action && button(verb, action)),
      ),
    );
  }
  return { element, update };
}
