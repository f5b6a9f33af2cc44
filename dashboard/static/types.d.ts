// What the server sends. Events mirror streamer/events.py and processors/events.py.
// Their times are in samples; everything that the page derives from them is in seconds.

interface Measure {
  name: string;
  label: string;
  family: string;
  unit: string;
  closer: "higher" | "lower" | null;
  meaning: string;
  distorted_by_calls: boolean;
}

interface Reading {
  measure: string;
  value?: number;
  z?: number;
  band?: [number, number];
  smoothed?: number;
  smoothed_band?: number;
  missing?: string;
  stale?: boolean;
}

interface Readings {
  kind: "Readings";
  turn: number;
  speaker: number;
  partner: number | null;
  readings: Reading[];
}

interface Turn {
  kind: "Turn";
  id: number;
  speaker: number;
  start: number;
  end: number;
  partner: number | null;
  flags: string[];
}

interface Stretch {
  kind: "Stretch";
  speaker: number;
  start: number;
  end: number;
  turn: number | null;
}

interface Affect {
  kind: "Affect";
  turn: number;
  speaker: number;
  probabilities: Record<string, number> | null;
  missing: string | null;
  stale: boolean;
}

interface AffectModel {
  kind: "AffectModel";
  name: string;
  classes: string[];
  trained_on: string;
  relative_to: string;
}

interface SessionStarted {
  kind: "SessionStarted";
  title: string;
  started: string;
  mode: "live" | "replay" | "analyze";
  setting: "room" | "call";
  synthetic: boolean;
  seconds: number | null;
  settings: {
    hearing: {
      pair: [number, number] | null;
      call_voices: number;
      voices?: number | null;
      channels?: boolean;
      enrolment?: string[];
    };
    affect: { enabled: boolean };
  };
}

interface Details {
  kind: "Details";
  client_code: string;
  recording: string | null;
  linked_file: string | null;
  linked_offset: number;
  audio_expires: string | null;
}

interface Marker {
  kind: "Marker";
  time: number;
  id: string;
  text: string;
  author: string;
  removed: boolean;
}

interface Roles {
  kind: "Roles";
  roles: { speaker: number | null }[];
}

type Correction =
  | { kind: "Reassignment"; turn: number; speaker: number }
  | { kind: "Exclusion"; start: number; end: number };

type StoredEvent = { time: number } & (
  | Readings
  | Turn
  | Stretch
  | Affect
  | AffectModel
  | SessionStarted
  | Details
  | Marker
  | Roles
  | { kind: "SessionEnded"; reason: string }
  | { kind: "Notice"; text: string }
  | { kind: "Names"; names: string[] }
  | { kind: "Health"; condition: string; active: boolean; detail: string; since?: number | null }
  | { kind: "Origin"; excluded?: [number, number][] }
  | { kind: "Revision"; corrections: Correction[]; pair?: number[] | null }
);

interface Hello {
  kind: "Hello";
  id: string;
  name: string;
  session: string | null;
  hears: boolean;
  measures: Record<string, Measure>;
  primary: string;
  bandZ: number;
  uploadBytes: number;
}

interface Observer {
  id: string;
  name: string;
  session: string;
  hears: boolean;
  watching: number;
  listening: boolean;
}

interface HostState {
  kind: "State";
  phase: "idle" | "starting" | "running" | "paused" | "finishing" | "ended" | "failed";
  session: string | null;
  source?: "microphone" | "browser" | "file" | null;
  speed?: number | null;
  call?: boolean;
  message?: string | null;
  answers?: number;
  microphoneHeld?: boolean;
  replayed?: string | null;
  observers?: Observer[];
}

interface Pulse {
  kind: "Pulse";
  time: number;
  speakers: number[];
  tellingApart: boolean;
  decibels: number[];
}

interface Rows {
  kind: "Rows";
  session: string;
  edition: string;
  cursor: number;
  reset: boolean;
  more: boolean;
  events: StoredEvent[];
}

type ServerMessage =
  Hello | HostState | Pulse | Rows | { kind: "Unreadable"; reason: string } | { kind: "Beat" };

interface TurnSound {
  contours: {
    start: number;
    step: number;
    pitch: (number | null)[];
    loudness: (number | null)[];
  } | null;
  attention: [number, number][];
}

interface Listing {
  session: string;
  title: string;
  started: string;
  seconds: number;
  names: string[];
  client_code: string;
  mode: string;
  setting: string;
  synthetic: boolean;
  ended: string | null;
  doubtful_roles: boolean;
  problem: string | null;
}

interface TrendSession {
  title: string;
  started: string;
  mode: string;
  setting: string;
  doubtful_roles: boolean;
  method: string;
}

type TrendCell = { mean: number; low: number; high: number } | { missing: string } | null;

interface TrendSeries {
  speaker: string;
  partner: string | null;
  cells: TrendCell[];
}

interface Trend {
  sessions: TrendSession[];
  series: TrendSeries[];
}

/** A piece of the page. `update` runs whenever anything has changed, so it must be cheap. */
interface View {
  element: HTMLElement;
  update(): void;
  close?(): void;
  /** Single-key shortcuts, by `KeyboardEvent.key` in lower case. */
  keys?: Record<string, () => void>;
}

/** One turn's reading of one measure. */
interface Point {
  turn: number;
  speaker: number;
  partner: number | null;
  reading: Reading;
}

type Scale = "z" | "smoothed" | "value";
