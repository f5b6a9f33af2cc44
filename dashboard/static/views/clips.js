// A few seconds of each speaker, by which one session knows who is who. They are never saved.

import { request } from "../api.js";
import { capture } from "../audio/capture.js";
import { ask, button, h, setText } from "../dom.js";
import { feed } from "../feed.js";

const SECONDS = 8;

/** @typedef {ReturnType<typeof import("./microphone.js").microphoneChooser>} Microphone */

/** @param {Microphone} microphone @param {HTMLElement} status says what to do meanwhile */
export async function recordClip(microphone, status) {
  await microphone.release();
  try {
    await capture.open({ device: microphone.browserDevice() });
    setText(status, `Recording. Keep talking, alone, for ${SECONDS} seconds.`);
    return new Blob([await capture.record(SECONDS)]);
  } finally {
    setText(status, "");
  }
}

/** @param {Blob} blob @returns {Promise<string>} */
function base64(blob) {
  const reader = new FileReader();
  reader.readAsDataURL(blob);
  return new Promise((resolve) => {
    reader.onload = () => resolve(String(reader.result).split(",")[1]);
  });
}

/** The button that records one speaker's clip, or forgets it.
 * @param {Microphone} microphone @param {() => string} name the speaker's */
export function clipButton(microphone, name) {
  let clip = "";
  const element = button("", () => (clip ? keep("") : record()), { class: "link" });

  /** @param {string} recorded */
  function keep(recorded) {
    clip = recorded;
    feed.changed();
  }

  function record() {
    const status = h("p", { role: "status" });
    const listen = async () => {
      const sound = await recordClip(microphone, status);
      await request("POST", "voices/check", sound);
      const recorded = await base64(sound);
      if (dialog.open) keep(recorded);
    };
    const dialog = ask(
      "A voice for this session",
      "Record",
      listen,
      h(
        "p",
        {},
        "Ask ",
        h("bdi", {}, name()),
        ` to talk alone for ${SECONDS} seconds, from where they will sit. It then does not matter ` +
          "when they first speak. Neither the sound nor a voiceprint is saved.",
      ),
      status,
    );
    dialog.addEventListener("close", () => capture.close());
  }

  /** @param {boolean} usable whether the session that is being set up would use the clip */
  function update(usable) {
    const label = clip ? "Forget the recording" : "Record the voice";
    element.hidden = !usable;
    element.ariaLabel = `${label} of ${name()}`;
    setText(element, label);
  }
  return { element, update, clip: () => (element.hidden ? "" : clip) };
}
