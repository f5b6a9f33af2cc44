// Asking the host to begin a session, or to take up one that was interrupted.

import { request, sessionPath } from "../api.js";
import { capture } from "../audio/capture.js";
import { player } from "../audio/player.js";
import { ask, attempt, h, tick } from "../dom.js";
import { feed } from "../feed.js";
import { sessionAddress } from "../route.js";
import { keepFresh } from "./dialogs.js";
import { microphoneChooser } from "./microphone.js";

/** Goes to the session once it has begun, and fails with the host's reason if it refuses.
 * @param {() => Promise<unknown>} send makes the request */
export async function begin(send) {
  const before = feed.state.answers;
  try {
    await send();
    // Voices are checked as the models load, and a refusal must not cost what was filled in.
    while (feed.state.answers === before || feed.state.phase === "starting")
      await new Promise((resolve) => feed.addEventListener("change", resolve, { once: true }));
    if (!feed.state.session) throw new Error(feed.state.message ?? "The session could not start.");
  } catch (error) {
    capture.close();
    player.expect(null);
    throw error;
  }
  location.assign(sessionAddress("glance", null));
}

export function canContinue() {
  const { started, revised } = feed.session;
  return feed.isHost && !feed.busy && started?.mode === "live" && !revised;
}

export function continueDialog() {
  const { name, names, started } = feed.session;
  const call = Boolean(started?.settings.hearing.call_voices);
  const microphone = microphoneChooser();
  microphone.keepToBrowser(call);

  async function send() {
    const input = await microphone.open(call);
    await request("POST", `${sessionPath(name)}/continue`, input);
  }
  const element = ask(
    "Continue the session",
    "Continue",
    () => begin(send),
    h("p", {}, "No voiceprint was kept, so the voices are learnt again in the order they speak."),
    h("p", {}, "Choose the same microphone as before: another would shift the measures unmarked."),
    microphone.element,
    tick(
      `${names[0]} will speak first, then ${names.slice(1).join(", then ")}`,
      h("input", { type: "checkbox", required: true }),
    ),
  );
  keepFresh(element, microphone.update);
  element.addEventListener("close", () => attempt(microphone.release));
}
