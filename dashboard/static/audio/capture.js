// This browser's microphone, and with it a video call's sound.

import { feed } from "../feed.js";
import { SAMPLE_RATE } from "../format.js";
import { callSound, identify, microphone, microphones, stop, track } from "./devices.js";
import { Uplink } from "./uplink.js";

const CHECK_MS = 1000;
/** Where the chosen microphone is noted, for every tab of this run of dyadscope. */
const CHOSEN = `microphone of ${document.baseURI}`;

class Capture {
  /** The latest level, in dB below full scale. */
  decibels = -100;
  channels = 0;
  /** The name of the microphone that has gone and is awaited, if one has. */
  unplugged = "";
  /** @type {{context: AudioContext, stream: MediaStream, device: string} | null} */
  #open = null;
  /** @type {MediaStream | null} outlasts an unplugged microphone, as only a click can share it */
  #call = null;
  /** @type {Uplink | null} */
  #uplink = null;
  /** @type {((channels: Float32Array[]) => void) | null} gets none if listening ends */
  #recorder = null;
  #attempts = 0;
  #checking = false;

  constructor() {
    feed.addEventListener("change", () => {
      if ((this.#uplink || this.unplugged) && !wanted()) this.close();
    });
    navigator.mediaDevices?.addEventListener("devicechange", () => this.#checkDevices());
    setInterval(() => this.#checkDevices(), CHECK_MS);
  }

  get active() {
    return this.#open !== null;
  }

  get sending() {
    return this.#uplink !== null;
  }

  /**
   * Starts listening. Sound leaves the page only while the host's session wants it.
   * @param {{device?: string, call?: boolean}} choice without a device, the one last chosen if it
   * is plugged in, or else the default
   */
  async open({ device, call = false }) {
    if (!this.unplugged) this.close();
    const attempt = this.#attempts;
    // The call comes first: browsers allow sharing only straight after a click.
    const shared = call && !this.#call ? await callSound() : null;
    if (attempt !== this.#attempts) return shared && stop(shared);
    if (shared) {
      this.#call = shared;
      track(shared).onended = () => this.close();
    }
    if (device !== undefined) localStorage.removeItem(CHOSEN);
    const chosen = localStorage.getItem(CHOSEN);
    await this.#listen(device ?? chosen ?? "")
      .catch((error) => (chosen ? this.#listen("") : Promise.reject(error)))
      .catch((error) => {
        if (!this.unplugged) this.close();
        throw error;
      });
  }

  async #checkDevices() {
    if (this.#checking || !(this.#open || this.unplugged)) return;
    this.#checking = true;
    await microphones(); // Chrome on Linux notices some devices come and go only when asked
    const [open, chosen] = [this.#open, localStorage.getItem(CHOSEN)];
    const awaited = open
      ? chosen !== track(open.stream).getSettings().deviceId
      : !feed.state.microphoneHeld;
    // It fails for as long as the chosen microphone is away.
    if (chosen && awaited && wanted()) await this.#listen(chosen).catch(() => {});
    if (open) open.device = await identify(open.stream);
    this.#checking = false;
  }

  /** @param {string} wish a device's id, or nothing for the default */
  async #listen(wish) {
    const attempt = this.#attempts;
    const stream = await microphone(wish);
    const device = await identify(stream);
    if (attempt !== this.#attempts) return stop(stream);
    const { deviceId = "", channelCount = 1 } = track(stream).getSettings();
    if (localStorage.getItem(CHOSEN) === null) localStorage.setItem(CHOSEN, deviceId);
    this.#closeMicrophone();
    const context = new AudioContext();
    this.#open = { context, stream, device };
    this.unplugged = "";
    this.channels = channelCount;
    track(stream).onended = () => {
      this.unplugged = track(stream).label;
      this.#closeMicrophone();
    };
    await context.audioWorklet.addModule(new URL("worklet.js", import.meta.url));
    const streams = this.#call ? [stream, this.#call] : [stream];
    const shape = { numberOfInputs: streams.length, numberOfOutputs: 0 };
    const collector = new AudioWorkletNode(context, "collector", shape);
    collector.port.onmessage = ({ data }) => this.#hear(data.samples, data.channels, context);
    for (const [input, each] of streams.entries())
      context.createMediaStreamSource(each).connect(collector, 0, input);
  }

  /** The next `seconds` at 16 kHz, of the loudest channel: an interface's other inputs may be
   * empty. Listening then ends. @param {number} seconds */
  async record(seconds) {
    const sampleRate = this.#open?.context.sampleRate ?? SAMPLE_RATE;
    const buffer = new AudioBuffer({ length: seconds * sampleRate, sampleRate });
    /** @type {Float32Array<ArrayBuffer>[]} */
    const heard = [];
    let filled = 0;
    await new Promise((resolve) => {
      this.#recorder = (channels) => {
        for (const [index, block] of channels.entries()) {
          heard[index] ??= new Float32Array(buffer.length);
          heard[index].set(block.subarray(0, buffer.length - filled), filled);
        }
        filled += channels[0]?.length ?? 0;
        if (channels.length && filled < buffer.length) return;
        this.#recorder = null;
        resolve(null);
      };
      if (!this.#open) resolve(null);
    });
    this.#recorder = null;
    this.close();
    if (filled < buffer.length) throw new Error("The recording was cut short. Nothing was saved.");
    buffer.copyToChannel(heard.sort((a, b) => power(b) - power(a))[0], 0);
    const converter = new OfflineAudioContext(1, seconds * SAMPLE_RATE, SAMPLE_RATE);
    const source = new AudioBufferSourceNode(converter, { buffer });
    source.connect(converter.destination);
    source.start();
    return (await converter.startRendering()).getChannelData(0);
  }

  close() {
    if (this.#call) stop(this.#call);
    this.#call = null;
    this.unplugged = "";
    this.#closeMicrophone();
  }

  #closeMicrophone() {
    this.#attempts += 1;
    const [open, uplink] = [this.#open, this.#uplink];
    this.#open = this.#uplink = null;
    this.decibels = -100;
    uplink?.close();
    this.#recorder?.([]);
    if (!open) return;
    stop(open.stream);
    open.context.close();
    feed.changed();
  }

  /** @param {Float32Array} samples @param {number} channels @param {AudioContext} context */
  #hear(samples, channels, context) {
    if (context !== this.#open?.context) return;
    const frames = samples.length / channels;
    this.#recorder?.(
      Array.from({ length: channels }, (_, n) => samples.subarray(n * frames, (n + 1) * frames)),
    );
    if (!wanted()) {
      this.decibels = 10 * Math.log10(power(samples) + 1e-10);
      return feed.changed();
    }
    if (feed.state.phase === "paused") samples.fill(0);
    if (this.#uplink?.device !== this.#open.device) {
      this.#uplink?.close();
      this.#uplink = new Uplink(this.#open.device, () => this.close());
    }
    this.#uplink.send(samples, channels, context.sampleRate);
  }
}

/** @param {Float32Array} samples */
const power = (samples) => samples.reduce((sum, each) => sum + each * each, 0) / samples.length;

/** Whether the host's session takes its sound from a browser. */
export const wanted = () => feed.busy && feed.state.source === "browser";

export const capture = new Capture();
