// Saved voices, so that names are right from the first word.

import { request } from "../api.js";
import { capture } from "../audio/capture.js";
import { attempt, button, dialog, field, form, h, options, render, tick } from "../dom.js";
import { feed } from "../feed.js";
import { recordClip } from "./clips.js";

/** A choice of voice for each of `most` speakers, and the way to save and delete voices.
 * @param {number} most @param {import("./clips.js").Microphone} microphone */
export function voiceChooser(most, microphone) {
  /** @type {string[]} */
  let saved = [];
  const selects = Array.from({ length: most }, (_, id) =>
    h("select", { "aria-label": `Saved voice of speaker ${id + 1}` }),
  );
  const list = h("ul", { class: "listed" });

  async function load() {
    saved = await request("GET", "voices");
    feed.changed();
  }

  /** @param {string} name */
  function item(name) {
    const remove = () => request("DELETE", `voices/${encodeURIComponent(name)}`).then(load);
    return h(
      "li",
      {},
      h("bdi", {}, name),
      button("Delete", remove, { "aria-label": `Delete ${name}` }),
    );
  }

  function manage() {
    const name = h("input", { required: true, maxlength: 64, autocomplete: "off" });
    const agreed = h("input", { type: "checkbox", required: true });
    const doing = h("p", { role: "status" });
    async function record() {
      const sound = await recordClip(microphone, doing);
      await request("POST", `voices?${new URLSearchParams({ name: name.value })}`, sound);
      name.value = "";
      agreed.checked = false;
      await load();
    }
    const close = button("Close", () => element.close());
    const element = dialog(
      "Saved voices",
      h(
        "p",
        {},
        "With a saved voice, it does not matter who speaks first. A voiceprint can identify its speaker. It stays on this computer until you delete it; the sound is not kept.",
      ),
      list,
      form(
        {},
        record,
        field("Save a voice as", name),
        tick("This person agrees to their voiceprint being kept", agreed),
        doing,
        h("div", { class: "buttons" }, close, h("button", { class: "primary" }, "Record")),
      ),
    );
    element.addEventListener("close", () => capture.close());
  }

  function update() {
    render(list, saved, () => saved.map(item));
    for (const [id, select] of selects.entries()) {
      /** @type {[string, string][]} */
      const choices = saved.map((name) => [name, `Voice: ${name}`]);
      render(select, saved, () => options([["", "No saved voice"], ...choices], select.value));
      select.hidden = !saved.length;
      // Those with a saved voice come first.
      select.disabled = id > 0 && !selects[id - 1].value;
      if (select.disabled) select.value = "";
    }
  }

  attempt(load);
  /** @param {number} count of speakers */
  const chosen = (count) =>
    selects
      .slice(0, count)
      .map(({ value }) => value)
      .filter(Boolean);
  return { selects, button: button("Saved voices…", manage), chosen, update };
}
