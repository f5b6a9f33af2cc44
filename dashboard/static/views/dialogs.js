// The host's dialogs about one session.

import { request, sessionPath } from "../api.js";
import { player } from "../audio/player.js";
import { ask, button, dialog, field, form, h, render, tick } from "../dom.js";
import { feed } from "../feed.js";

/** Runs `refresh` now, and at every change until the dialog closes.
 * @param {HTMLDialogElement} element @param {() => void} refresh */
export function keepFresh(element, refresh) {
  refresh();
  feed.addEventListener("change", refresh);
  element.addEventListener("close", () => feed.removeEventListener("change", refresh));
}

export function namesDialog() {
  const { name, names } = feed.session;
  const inputs = names.map((value) => h("input", { value, maxlength: 80, required: true }));
  const swaps = feed.session.names.flatMap((_, first) =>
    inputs.slice(first + 1).map((other, gap) => {
      const swap = () => {
        [inputs[first].value, other.value] = [other.value, inputs[first].value];
      };
      return button(
        names.length > 2 ? `Swap ${first + 1} and ${first + gap + 2}` : "Swap names",
        swap,
      );
    }),
  );
  ask(
    "Speakers",
    "Save",
    () => request("PUT", `${sessionPath(name)}/names`, { names: inputs.map(({ value }) => value) }),
    h("p", {}, "Each voice keeps its turns and its colour. Only its name changes."),
    ...inputs.map((input, id) =>
      h("div", { class: `voice speaker-${id % 3}` }, field(`Speaker ${id + 1}`, input)),
    ),
    h("div", { class: "buttons start" }, ...swaps),
  );
}

export function detailsDialog() {
  const { name, details } = feed.session;
  const code = h("input", { value: details?.client_code, maxlength: 80 });
  const file = h("input", { type: "file", accept: "audio/*,video/*" });
  const offset = h("input", {
    type: "number",
    step: "any",
    value: details?.linked_offset ?? 0,
    required: true,
  });
  const expires = h("input", { type: "date", value: details?.audio_expires });
  const unlink = h("input", { type: "checkbox" });
  const linked = details?.linked_file;

  async function submit() {
    const chosen = file.files?.[0];
    await request("PUT", `${sessionPath(name)}/details`, {
      client_code: code.value,
      linked_file: chosen?.name ?? (unlink.checked ? null : (linked ?? null)),
      linked_offset: offset.valueAsNumber,
      audio_expires: expires.value || null,
    });
    if (chosen) player.link(name, chosen);
    else if (unlink.checked) player.forget(name);
    feed.changed();
  }
  ask(
    "Session details",
    "Save",
    submit,
    field("Client code", code, "Sessions with the same code are grouped."),
    field("Your own recording", file, "It is played from where it lies, and never copied."),
    linked && tick(`Unlink ${linked}`, unlink),
    field("Seconds into that recording at which the session starts", offset),
    details?.recording && field("Delete the kept audio on", expires, "Leave empty to keep it."),
  );
}

export function observersDialog() {
  const session = feed.session.name;
  const name = h("input", { maxlength: 80, required: true, autocomplete: "off" });
  const hears = h("input", { type: "checkbox" });
  const [made, list] = [h("div"), h("ul", { class: "listed" })];

  async function invite() {
    const body = { name: name.value, hears: hears.checked };
    const { link, local } = await request("POST", `${sessionPath(session)}/observers`, body);
    const address = h("input", { readonly: true, value: link });
    const reach = local
      ? "It works on this computer only, unless dyadscope serves with --host."
      : "";
    made.replaceChildren(
      field(`Link for ${body.name}`, address, `Copy it now; it is shown once. ${reach}`),
    );
    name.value = "";
    address.select();
  }

  /** @param {Observer} observer */
  function item({ id, name, watching, listening, hears }) {
    const doing = watching ? `Watching${listening ? " and listening" : ""}` : "Not watching";
    const revoke = async () => {
      await request("DELETE", `observers/${id}`);
      made.replaceChildren();
    };
    const words = h("span", {}, h("bdi", {}, name), h("small", {}, doing, hears && " · may hear"));
    return h("li", {}, words, button("Revoke", revoke, { "aria-label": `Revoke ${name}` }));
  }

  const refresh = () => {
    const observers = (feed.state.observers ?? []).filter((each) => each.session === session);
    render(list, observers, () => observers.map(item));
  };
  const close = button("Close", () => element.close());
  const element = dialog(
    "Observers",
    h("p", {}, "An observer sees this session and can add their own markers, and nothing else."),
    list,
    made,
    form(
      {},
      invite,
      field("Observer’s name", name),
      tick("Let them hear the session live", hears),
      h("div", { class: "buttons" }, close, h("button", { class: "primary" }, "Make a link")),
    ),
  );
  keepFresh(element, refresh);
}

/** @param {string} session @param {string} title @param {() => unknown} after */
export function deleteDialog(session, title, after) {
  const remove = async () => {
    if (!feed.live) player.unload();
    await request("DELETE", sessionPath(session));
    player.forget(session);
    await after();
  };
  const what = " will be removed, with its measures, markers, exports and any kept audio.";
  ask(
    "Delete for good?",
    "Delete",
    remove,
    h("p", {}, h("b", {}, h("bdi", {}, title)), what, " This cannot be undone."),
  );
}
