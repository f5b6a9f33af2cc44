// Choosing a microphone, and seeing its level before the session starts.

import { request } from "../api.js";
import { capture } from "../audio/capture.js";
import { microphones } from "../audio/devices.js";
import { attempt, button, field, h, options, render, setText } from "../dom.js";
import { feed } from "../feed.js";
import { levelMeter } from "./signal.js";

/** A choice is "browser:" or "microphone:", and then the device's id or name. */
const DEFAULT = "browser:";

export function microphoneChooser() {
  const select = h("select", { onchange: () => testing && attempt(test) });
  const meter = levelMeter();
  const toggle = button("Test", () => (testing ? release() : test()));
  const level = h("div", { class: "level" }, toggle, meter.element);
  const element = h("div", { class: "side-by-side" }, field("Microphone", select), level);
  /** @type {[string, string][]} */
  let inBrowser = [];
  /** @type {[string, string][]} */
  let onHost = [];
  let testing = false;
  let browserOnly = false;
  let answers = feed.state.answers;

  function chosen() {
    const [source, ...device] = (select.value || DEFAULT).split(":");
    return { source, device: device.join(":") };
  }

  async function list() {
    const seen = (await microphones()).filter(({ deviceId }) => deviceId !== "default");
    inBrowser = seen.map(({ deviceId, label }) => [`browser:${deviceId}`, label]);
    feed.changed();
  }

  async function test() {
    await release();
    answers = feed.state.answers;
    const { source, device } = chosen();
    if (source === "browser") await capture.open({ device });
    else await request("POST", "meter", { device });
    testing = true;
    await list();
  }

  async function release() {
    if (!testing) return;
    testing = false;
    capture.close();
    feed.changed();
    await request("POST", "meter", { device: null });
  }

  async function refused() {
    const { message } = feed.state;
    await release();
    throw new Error(message ?? "");
  }

  function update() {
    // The host answers a request to meter one of its microphones only to refuse it.
    if (testing && feed.state.answers !== answers && feed.state.message) attempt(refused);
    const was = select.value;
    render(select, [inBrowser, onHost, browserOnly], () => [
      h(
        "optgroup",
        { label: "Through this browser" },
        ...options([[DEFAULT, "Default microphone"], ...inBrowser], was),
      ),
      !browserOnly &&
        onHost.length > 0 &&
        h("optgroup", { label: "Directly, with no tab to keep open" }, ...options(onHost, was)),
    ]);
    setText(toggle, testing ? "End test" : "Test");
    meter.show(
      !testing ? [] : chosen().source === "browser" ? [capture.decibels] : feed.pulse.decibels,
    );
  }

  attempt(async () => {
    /** @type {string[]} */
    const names = await request("GET", "devices");
    onHost = names.map((name) => [`microphone:${name}`, name]);
    await list();
  });
  return {
    element,
    update,
    release,
    browserDevice: () => (chosen().source === "browser" ? chosen().device : ""),
    /** Starts listening, and says what the host must be told. @param {boolean} call */
    async open(call) {
      const { source, device } = chosen();
      await release();
      if (source === "browser") await capture.open({ device, call });
      return { source, device: source === "microphone" ? device : null };
    },
    /** A call's sound comes through the browser, so its microphone must too. @param {boolean} only */
    keepToBrowser(only) {
      browserOnly = only;
    },
  };
}
