// Runs on the audio thread, and hands the page blocks of samples, channel after channel.

const BLOCK_FRAMES = 2048;
const MOST_CHANNELS = 3;

/** @param {Float32Array[]} channels @param {number} frames */
function mixed(channels, frames) {
  const mix = new Float32Array(frames);
  for (const channel of channels)
    for (let i = 0; i < frames; i++) mix[i] += channel[i] / channels.length;
  return mix;
}

class Collector extends AudioWorkletProcessor {
  #block = new Float32Array(0);
  #filled = 0;

  /** A second input is a call. Both arrive in one callback, and so share a clock.
   * The microphone's channels stay apart, since mixing them would hide one that clips.
   * @param {Float32Array[][]} inputs */
  process(inputs) {
    const frames = inputs[0][0]?.length;
    if (!frames) return true;
    const channels =
      inputs.length > 1
        ? [...inputs[0].slice(0, MOST_CHANNELS - 1), mixed(inputs[1], frames)]
        : inputs[0].slice(0, MOST_CHANNELS);
    if (this.#block.length !== channels.length * BLOCK_FRAMES) {
      this.#block = new Float32Array(channels.length * BLOCK_FRAMES);
      this.#filled = 0;
    }
    for (const [index, channel] of channels.entries())
      this.#block.set(channel, index * BLOCK_FRAMES + this.#filled);
    this.#filled += frames;
    if (this.#filled === BLOCK_FRAMES) {
      this.port.postMessage({ samples: this.#block, channels: channels.length });
      this.#filled = 0;
    }
    return true;
  }
}

registerProcessor("collector", Collector);
