// One unbroken stream of audio to the server. After a dropped connection its end is sent again.

import { connect } from "../api.js";

const HEADER_BYTES = 20;
const KEPT_SECONDS = 10;
const REPLACED = 4409;
const RETRY_MS = 500;

export class Uplink {
  #stream = crypto.getRandomValues(new Uint32Array(1))[0];
  #offset = 0;
  /** @type {ArrayBuffer[]} */
  #recent = [];
  #timer = 0;
  #socket;
  #onReplaced;

  /** @param {string} device by which the host notices a change of microphone
   * @param {() => void} onReplaced called when another page takes the microphone */
  constructor(device, onReplaced) {
    this.device = device;
    this.#onReplaced = onReplaced;
    this.#socket = this.#connect();
  }

  /** The layout is `HEADER` in routes/microphone.py.
   * @param {Float32Array} samples @param {number} channels @param {number} rate */
  send(samples, channels, rate) {
    const message = new ArrayBuffer(HEADER_BYTES + samples.byteLength);
    const header = new DataView(message);
    header.setUint32(0, rate, true);
    header.setUint32(4, this.#stream, true);
    header.setBigUint64(8, BigInt(this.#offset), true);
    header.setUint32(16, channels, true);
    new Float32Array(message, HEADER_BYTES).set(samples);
    const frames = samples.length / channels;
    this.#offset += frames;
    this.#recent.push(message);
    if (this.#recent.length * frames > KEPT_SECONDS * rate) this.#recent.shift();
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(message);
  }

  close() {
    clearTimeout(this.#timer);
    this.#socket.onclose = null;
    this.#socket.close();
  }

  #connect() {
    const socket = connect(`microphone?${new URLSearchParams({ device: this.device })}`);
    socket.onopen = () => {
      for (const message of this.#recent) socket.send(message);
    };
    socket.onclose = ({ code }) => {
      if (code === REPLACED) return this.#onReplaced();
      this.#timer = setTimeout(() => {
        this.#socket = this.#connect();
      }, RETRY_MS);
    };
    return socket;
  }
}
