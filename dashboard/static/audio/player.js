// Playing a session's sound: in step with a replay, or from a chosen turn.

import { sessionPath } from "../api.js";
import { attempt, h } from "../dom.js";
import { feed } from "../feed.js";

const FASTEST_AUDIBLE = 4;
const DRIFT_SECONDS = 0.4;

class Player {
  /** Whether the user wants to hear a replay. */
  inStep = false;
  audio = h("audio", { preload: "metadata" });
  /** @type {Map<string, {url: string, linked: boolean}>} files chosen in this tab, by session */
  #files = new Map();
  /** @type {File | null} */
  #upload = null;
  #until = Infinity;
  #following = false;

  constructor() {
    feed.addEventListener("change", () => this.#keepInStep());
    this.audio.addEventListener("timeupdate", () => {
      if (this.time >= this.#until) this.audio.pause();
      if (!feed.live) feed.changed();
    });
    this.audio.addEventListener("pause", () => feed.changed());
  }

  get available() {
    return this.#source !== null;
  }

  get playing() {
    return !this.audio.paused;
  }

  /** Where the sound has got to, on the session's clock. */
  get time() {
    return this.audio.currentTime - this.#offset;
  }

  /** Whether the running session is a replay slow enough to listen to. */
  get canFollow() {
    const { source, speed } = feed.state;
    const slow = (speed ?? Infinity) <= FASTEST_AUDIBLE;
    return feed.live && source === "file" && slow && this.available;
  }

  /** The recording that the next session replays. @param {File | null} file */
  expect(file) {
    this.#upload = file;
    this.inStep = file !== null;
  }

  /** The user's own recording of a session. It is played from where it lies, never sent.
   * @param {string} session @param {File} file */
  link(session, file, linked = true) {
    this.forget(session);
    this.#files.set(session, { url: URL.createObjectURL(file), linked });
  }

  /** @param {string} session */
  forget(session) {
    URL.revokeObjectURL(this.#files.get(session)?.url ?? "");
    this.#files.delete(session);
  }

  /** Lets go of the sound, since Windows cannot delete a file that is being served. */
  unload() {
    this.audio.removeAttribute("src");
    this.audio.load();
  }

  /** @param {number} start @param {number} end seconds on the session's clock */
  async play(start, end = Infinity, speed = 1) {
    const source = this.#source ?? "";
    if (this.audio.getAttribute("src") !== source) this.audio.src = source;
    this.audio.currentTime = Math.max(0, start + this.#offset);
    this.audio.playbackRate = speed;
    this.#until = end;
    await this.audio.play().catch((error) => {
      if (error.name === "AbortError") return; // paused again before it began
      this.inStep = false;
      this.audio.pause();
      throw new Error("This browser cannot play that recording.");
    });
  }

  get #source() {
    const { name, details } = feed.session;
    const kept = details?.recording && !feed.live;
    const served = name && (kept || feed.state.replayed === name);
    return this.#files.get(name)?.url ?? (served ? `api/${sessionPath(name)}/audio` : null);
  }

  get #offset() {
    const { name, details } = feed.session;
    return this.#files.get(name)?.linked ? (details?.linked_offset ?? 0) : 0;
  }

  #keepInStep() {
    const { phase, session, speed } = feed.state;
    if (this.#upload && feed.busy && session) {
      this.link(session, this.#upload, false);
      this.#upload = null;
    }
    const following = this.inStep && this.canFollow && phase === "running";
    if (this.#following && !following) this.audio.pause();
    this.#following = following;
    if (!following || !speed) return;
    const adrift = !this.audio.seeking && Math.abs(this.time - feed.now) > DRIFT_SECONDS * speed;
    const ready = this.audio.readyState >= HTMLMediaElement.HAVE_CURRENT_DATA;
    if (!this.playing || this.audio.playbackRate !== speed || (ready && adrift))
      attempt(() => this.play(feed.now, Infinity, speed));
  }
}

export const player = new Player();
