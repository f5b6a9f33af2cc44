// Building and updating elements. Users' text only ever becomes text nodes and attribute values.

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, any>} attributes `on…` adds a listener; false and null are left out.
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null)
      element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

/** @param {Child[]} children */
const present = (children) => /** @type {(Node | string)[]} */ (children.filter(Boolean));

/** @param {Element} element @param {string} text */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** @type {WeakMap<Element, string>} */
const renderedKeys = new WeakMap();

/**
 * Rebuilds the children only when `key` has changed, so focus and typing survive other updates.
 * @param {Element} element @param {unknown} key @param {() => Child[]} build
 */
export function render(element, key, build) {
  const text = JSON.stringify(key);
  if (renderedKeys.get(element) === text) return;
  renderedKeys.set(element, text);
  element.replaceChildren(...present(build()));
}

/** @param {string} label @param {() => unknown} action @param {Record<string, any>} attributes */
export function button(label, action, attributes = {}) {
  return h("button", { type: "button", onclick: () => attempt(action), ...attributes }, label);
}

/** @param {string} label @param {HTMLElement} control @param {string} [hint] */
export function field(label, control, hint) {
  const help = hint && h("small", {}, hint);
  return h("label", { class: "field" }, h("span", {}, label), control, help);
}

/** @param {string} label @param {HTMLElement} control @param {string} [hint] */
export function tick(label, control, hint) {
  const words = h("span", {}, label, hint && h("small", {}, hint));
  return h("label", { class: "tick" }, control, words);
}

/** @param {[string, string][]} choices value and label @param {string} [chosen] */
export function options(choices, chosen) {
  return choices.map(([value, label]) => h("option", { value, selected: value === chosen }, label));
}

/**
 * A row of radio buttons that looks like one control.
 * @template {string} Value
 * @param {string} name @param {[Value, string][]} choices @param {Value} chosen
 * @param {(value: Value) => void} onChoice
 */
export function segmented(name, choices, chosen, onChoice) {
  const radios = choices.map(([value, label]) => {
    const onchange = () => onChoice(value);
    const radio = h("input", { type: "radio", name, checked: value === chosen, onchange });
    return h("label", {}, radio, label);
  });
  return h("div", { class: "segmented", role: "radiogroup", "aria-label": name }, ...radios);
}

export const toast = h("div", { class: "toast", role: "alert" });

/** @param {unknown} error */
const explain = (error) => (error instanceof Error ? error.message : String(error));

/** Runs what the user asked for, and says why if it fails. @param {() => unknown} action */
export async function attempt(action) {
  toast.replaceChildren();
  try {
    await action();
  } catch (error) {
    toast.replaceChildren(
      explain(error),
      button("Dismiss", () => toast.replaceChildren()),
    );
  }
}

/**
 * A form that cannot be sent twice at once, and that shows a failure above its last child.
 * @param {Record<string, any>} attributes @param {() => unknown} action @param {Child[]} children
 */
export function form(attributes, action, ...children) {
  const problem = h("p", { class: "problem", role: "alert" });
  const element = h("form", attributes, ...children.slice(0, -1), problem, children.at(-1));
  element.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    problem.textContent = "";
    try {
      await action();
    } catch (error) {
      problem.textContent = explain(error);
    }
    element.ariaBusy = null;
  });
  return element;
}

/** @param {string} title @param {Child[]} children */
export function dialog(title, ...children) {
  const element = h("dialog", { "aria-label": title }, h("h2", {}, title), ...children);
  element.addEventListener("close", () => element.remove());
  document.body.append(element);
  element.showModal();
  return element;
}

/**
 * A dialog with a form, which closes once `action` has succeeded.
 * @param {string} title @param {string} verb @param {() => unknown} action @param {Child[]} fields
 */
export function ask(title, verb, action, ...fields) {
  const cancel = button("Cancel", () => element.close());
  const buttons = h("div", { class: "buttons" }, cancel, h("button", { class: "primary" }, verb));
  const submit = async () => {
    await action();
    element.close();
  };
  const element = dialog(title, form({}, submit, ...fields, buttons));
  return element;
}

/** A speaker's name after their colour and shape. @param {number} speaker @param {string} name */
export function named(speaker, name) {
  return h("span", { class: "named" }, swatch(speaker), h("bdi", {}, name));
}

/** @param {number} speaker */
export const swatch = (speaker) => h("i", { class: `swatch speaker-${speaker % 3}` });
