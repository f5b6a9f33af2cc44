// Setting a session up.

import { request } from "../api.js";
import { capture } from "../audio/capture.js";
import { player } from "../audio/player.js";
import {
  attempt,
  button,
  field,
  form,
  h,
  options,
  render,
  segmented,
  setText,
  tick,
} from "../dom.js";
import { feed } from "../feed.js";
import { sessionAddress } from "../route.js";
import { begin } from "./begin.js";
import { clipButton } from "./clips.js";
import { speedOf, speedSelect } from "./controls.js";
import { microphoneChooser } from "./microphone.js";
import { voiceChooser } from "./voices.js";

/** @type {["room" | "call" | "file", string][]} */
const KINDS = [
  ["room", "In the room"],
  ["call", "Video call"],
  ["file", "A recording"],
];
const ORDER = {
  room: "Name them in the order in which they will first speak, or record their voices. Names can be swapped later.",
  call: "Name those at this microphone first, then those in the call.",
  file: "Name them in the order in which they first speak. Names can be swapped later.",
};
const CALL =
  "Wear headphones. When you start, the browser asks what to share: choose the call’s tab, or " +
  "the whole screen, and share its audio. Calls distort loudness and response gaps.";

/** @param {boolean} [checked] */
const checkbox = (checked) => h("input", { type: "checkbox", checked });

/** @param {string} title @param {import("../dom.js").Child[]} children */
const step = (title, ...children) =>
  h("section", { class: "card" }, h("h2", {}, title), ...children);

/** @returns {View} */
export function startView() {
  /** @type {(typeof KINDS)[number][0]} */
  let kind = "room";
  let count = 2;
  let starting = false;

  const microphone = microphoneChooser();
  const kinds = h("div");
  const file = h("input", { type: "file", accept: "audio/*,video/*,.opus,.m4a,.mkv,.amr" });
  const speed = speedSelect(1);
  const recording = h(
    "div",
    { class: "side-by-side" },
    field("Recording", file, "Or drop it anywhere on this page."),
    field("Speed", speed),
  );
  const callHint = h("p", { class: "muted" }, CALL);
  const channels = checkbox();
  const channelsTick = tick(
    "Each speaker has their own channel",
    channels,
    "Such as two lapel microphones, named from left to right.",
  );

  const names = ["Therapist", "Client", "Partner"].map((value) =>
    h("input", { value, maxlength: 80, required: true, autocomplete: "off" }),
  );
  const voices = voiceChooser(names.length, microphone);
  /** @param {number} id */
  const nameOf = (id) => names[id].value || `Speaker ${id + 1}`;
  const clips = names.map((_, id) => clipButton(microphone, () => nameOf(id)));
  const nameFields = names.map((input, id) =>
    h(
      "div",
      { class: `voice speaker-${id}` },
      field(`Speaker ${id + 1}`, input),
      voices.selects[id],
      clips[id].element,
    ),
  );
  const third = button("", () => {
    count = count === 2 ? 3 : 2;
    feed.changed();
  });
  const [order, pair, remote] = [h("p", { class: "muted" }), h("select"), h("select")];
  const [pairField, remoteField] = [field("Measure", pair), field("In the call", remote)];

  const code = h("input", { maxlength: 80, autocomplete: "off" });
  const [affect, keep, expires] = [checkbox(true), checkbox(), h("input", { type: "date" })];
  const expiry = field(
    "Delete the audio on",
    expires,
    "Leave empty to keep it until you delete it.",
  );
  const consent = h("input", { type: "checkbox", required: true });
  const go = h("button", { class: "primary large" });

  const element = form(
    { class: "start-form", oninput: () => feed.changed(), ondrop: drop },
    start,
    h("h1", {}, "New session"),
    step("Sound", kinds, microphone.element, recording, callHint, channelsTick),
    step(
      "Speakers",
      h("div", { class: "side-by-side" }, ...nameFields),
      order,
      h("div", { class: "side-by-side" }, pairField, remoteField),
      h("div", { class: "buttons" }, third, voices.button),
    ),
    step(
      "Privacy",
      tick(
        "Estimate affect",
        affect,
        "From the sound of the voice. Some jurisdictions restrict this; when off, it is neither computed nor stored.",
      ),
      tick("Keep the audio", keep, "Otherwise no sound is saved, only turns and measures."),
      h(
        "div",
        { class: "side-by-side" },
        field("Client code", code, "Optional. Groups a client’s sessions; use no name."),
        expiry,
      ),
    ),
    h(
      "div",
      { class: "card agree" },
      tick("Everyone present has agreed to this analysis", consent),
      go,
    ),
  );

  /** @param {typeof kind} chosen */
  function choose(chosen) {
    kind = chosen;
    if (kind !== "room") attempt(microphone.release);
    feed.changed();
  }
  const showKinds = () => kinds.replaceChildren(segmented("Kind of session", KINDS, kind, choose));
  showKinds();

  /** @param {DragEvent} event */
  function drop(event) {
    if (!event.dataTransfer?.files.length) return;
    file.files = event.dataTransfer.files;
    choose("file");
    showKinds();
  }

  function setup() {
    return {
      names: names.slice(0, count).map(({ value }) => value),
      enrolment: voices.chosen(count),
      pair: count > 2 && pair.value ? pair.value.split(",").map(Number) : [],
      channels: kind !== "call" && channels.checked,
      affect: affect.checked,
      keep_audio: keep.checked,
      audio_expires: (keep.checked && expires.value) || null,
      client_code: code.value,
      consent: consent.checked,
    };
  }

  /** @param {File} chosen */
  async function replay(chosen) {
    const limit = feed.hello.uploadBytes;
    if (chosen.size > limit)
      throw new Error(`That is larger than the limit of ${limit / 2 ** 30} GiB.`);
    const query = new URLSearchParams();
    for (const [name, value] of Object.entries({
      ...setup(),
      file: chosen.name,
      speed: speedOf(speed),
    }))
      for (const each of [value ?? []].flat()) query.append(name, String(each));
    player.expect(chosen);
    await request("POST", `replay?${query}`, chosen);
  }

  async function listen() {
    const call = kind === "call";
    const input = await microphone.open(call);
    if (input.source === "browser" && setup().channels && capture.channels !== count)
      throw new Error(`This microphone does not have one channel for each of ${count} speakers.`);
    await request("POST", "start", {
      ...setup(),
      ...input,
      clips: clips.slice(0, count).map(({ clip }) => clip()),
      call_voices: call ? (count > 2 ? Number(remote.value) : 1) : 0,
    });
  }

  async function start() {
    starting = true;
    feed.changed();
    try {
      const chosen = file.files?.[0];
      await begin(() => (kind === "file" && chosen ? replay(chosen) : listen()));
    } catch (error) {
      starting = false;
      feed.changed();
      throw error;
    }
  }

  function update() {
    if (feed.busy && !starting) location.replace(sessionAddress("detail", null));
    const given = names.map((_, id) => nameOf(id));
    for (const part of element.querySelectorAll("section")) part.inert = starting;
    microphone.keepToBrowser(kind === "call");
    microphone.update();
    voices.update();
    for (const [id, clip] of clips.entries())
      clip.update(kind === "room" && !channels.checked && !voices.selects[id].value);
    microphone.element.hidden = kind === "file";
    recording.hidden = kind !== "file";
    file.required = kind === "file";
    callHint.hidden = kind !== "call";
    channelsTick.hidden = kind === "call";
    nameFields[2].hidden = names[2].disabled = pairField.hidden = count < 3;
    remoteField.hidden = count < 3 || kind !== "call";
    expiry.hidden = !keep.checked;
    setText(third, count < 3 ? "Add a third speaker" : "Remove the third speaker");
    setText(order, ORDER[kind]);
    setText(
      go,
      starting ? "Starting…" : kind === "file" ? "Start the replay" : "Start the session",
    );
    /** @param {number} a @param {number} b @returns {[string, string]} */
    const two = (a, b) => [`${a},${b}`, `${given[a]} and ${given[b]}`];
    render(pair, given, () =>
      options([["", "All three pairs"], two(0, 1), two(0, 2), two(1, 2)], pair.value),
    );
    render(remote, given, () =>
      options(
        [
          ["2", two(1, 2)[1]],
          ["1", given[2]],
        ],
        remote.value,
      ),
    );
  }
  return { element, update, close: () => attempt(microphone.release) };
}
