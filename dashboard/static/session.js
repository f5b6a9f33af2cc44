// One session, as its stored events describe it.

import { seconds } from "./format.js";

export class Session {
  /** Counts up with every batch of events, so that a plot can tell when to redraw. */
  version = 0;
  /** The latest time of any event, in seconds. */
  length = 0;
  /** @type {SessionStarted | null} */ started = null;
  /** @type {string | null} */ ended = null;
  /** @type {Details | null} */ details = null;
  /** True where a corpus run could not tell who is who, and nobody has said so since. */
  rolesInDoubt = false;
  /** @type {AffectModel | null} */ affectModel = null;
  /** @type {Turn[]} by id */ turns = [];
  /** @type {number[]} when each turn ended, by id: the times of every plotted value */ ends = [];
  /** @type {Stretch[]} */ stretches = [];
  /** @type {Affect[]} */ affect = [];
  /** @type {Correction[]} */ corrections = [];
  /** @type {number[][]} what a manifest left out: each start and end, in samples */ withheld = [];
  /** Whether it has ever been corrected, even if that was undone. */ revised = false;
  /** @type {number[] | null} where swapped names have taken the chosen pair */ #movedPair = null;
  /** @type {{time: number, text: string}[]} */ notices = [];
  /** @type {{condition: string, detail: string, start: number, end: number | null}[]} */
  faults = [];
  /** @type {number[]} seconds of speech, by speaker */ talk = [];
  /** @type {string[]} */ #names = [];
  /** @type {Map<string, Marker>} */ #markers = new Map();
  /** @type {Map<string, Point[]>} */ #points = new Map();

  constructor(name = "") {
    this.name = name;
  }

  /** @param {StoredEvent[]} events */
  add(events) {
    for (const event of events) this.#take(event);
    this.version += 1;
  }

  /** A name for each speaker, heard yet or not. */
  get names() {
    const length = Math.max(2, this.#names.length, this.talk.length);
    return Array.from({ length }, (_, id) => this.#names[id] || `Speaker ${id + 1}`);
  }

  get markers() {
    return [...this.#markers.values()].filter((m) => !m.removed).sort((a, b) => a.time - b.time);
  }

  /** The pairs whose exchanges are measured. @returns {number[][]} */
  get pairs() {
    const chosen = this.#movedPair ?? this.started?.settings.hearing.pair;
    if (chosen) return [chosen];
    const ids = [...this.names.keys()];
    return ids.flatMap((first) => ids.slice(first + 1).map((second) => [first, second]));
  }

  get estimatesAffect() {
    return this.started?.settings.affect.enabled ?? true;
  }

  /** Each speaker's seconds of speech before `time`. @param {number} time */
  talkUntil(time) {
    const talk = this.talk.map(() => 0);
    for (const { speaker, start, end } of this.stretches)
      talk[speaker] += Math.max(0, Math.min(time, seconds(end)) - seconds(start));
    return talk;
  }

  /** @param {number[]} pair */
  exchanges(pair) {
    const within = (/** @type {number | null} */ id) => id !== null && pair.includes(id);
    return this.turns.filter((turn) => within(turn.speaker) && within(turn.partner)).length;
  }

  /**
   * One speaker's readings of a measure, in order; with `partner`, not those in reply to others.
   * @param {string} measure @param {number} speaker @param {number} [partner]
   */
  points(measure, speaker, partner) {
    return (this.#points.get(measure) ?? []).filter(
      (point) =>
        point.speaker === speaker &&
        (partner === undefined || (point.partner ?? partner) === partner) &&
        this.turns[point.turn],
    );
  }

  /** Whether the signal was faulty in a point's turn or in the one it answers. @param {Point} point */
  isFaulty({ turn, partner }) {
    const answered = partner === null ? undefined : this.turns[turn - 1];
    return Boolean(this.turns[turn].flags.length || answered?.flags.length);
  }

  /** @param {number} speaker */
  affectOf(speaker) {
    return this.affect.filter((event) => event.speaker === speaker && this.turns[event.turn]);
  }

  /** The turn under way at `time`, or else the last to start before it. @param {number} time */
  turnAt(time) {
    return this.turns.findLast((turn) => turn && seconds(turn.start) <= time) ?? this.turns[0];
  }

  /** @param {StoredEvent} event */
  #take(event) {
    const time = seconds(event.time);
    if (event.kind !== "Marker") this.length = Math.max(this.length, time);
    switch (event.kind) {
      case "Readings":
        for (const reading of event.readings) {
          const { turn, speaker, partner } = event;
          const point = { turn, speaker, partner, reading };
          const earlier = this.#points.get(reading.measure);
          if (earlier) earlier.push(point);
          else this.#points.set(reading.measure, [point]);
        }
        break;
      case "Stretch":
        this.stretches.push(event);
        while (this.talk.length <= event.speaker) this.talk.push(0);
        this.talk[event.speaker] += seconds(event.end - event.start);
        break;
      case "Turn":
        this.turns[event.id] = event;
        while (this.ends.length <= event.id) this.ends.push(seconds(event.end));
        break;
      case "Affect":
        this.affect.push(event);
        break;
      case "Health": {
        const { condition, detail } = event;
        const at = seconds(event.since ?? event.time);
        const open = this.faults.find((f) => f.condition === condition && f.end === null);
        if (event.active && !open) this.faults.push({ condition, detail, start: at, end: null });
        if (!event.active && open) open.end = at;
        break;
      }
      case "Marker":
        this.#markers.set(event.id, event);
        break;
      case "Notice":
        this.notices.push({ time, text: event.text });
        break;
      case "Names":
        this.#names = event.names;
        this.rolesInDoubt = false;
        break;
      case "Revision":
        this.corrections = event.corrections;
        this.#movedPair = event.pair ?? null;
        this.revised = true;
        break;
      case "Origin":
        this.withheld = event.excluded ?? [];
        break;
      case "AffectModel":
        this.affectModel = event;
        break;
      case "Details":
        this.details = event;
        break;
      case "Roles":
        this.rolesInDoubt = event.roles.some((role) => role.speaker === null);
        break;
      case "SessionStarted":
        this.started = event;
        break;
      case "SessionEnded":
        this.ended = event.reason;
        break;
    }
  }
}
