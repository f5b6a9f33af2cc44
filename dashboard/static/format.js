// Numbers and times in words.

export const SAMPLE_RATE = 16000;

/** @param {number} samples */
export const seconds = (samples) => samples / SAMPLE_RATE;

/** "4:07", or "1:04:07" from an hour on. @param {number} time in seconds */
export function clock(time) {
  const whole = Math.max(0, Math.floor(time));
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const two = (/** @type {number} */ part) => String(part).padStart(2, "0");
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}`;
}

/** The inverse of `clock`. @param {string} text */
export const fromClock = (text) => text.split(":").reduce((sum, part) => sum * 60 + +part, 0);

export const CLOCK_PATTERN = String.raw`\d+(:\d\d?){0,2}(\.\d+)?`;

const figures = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const tenths = new Intl.NumberFormat("en", {
  minimumFractionDigits: 1,
  maximumFractionDigits: 1,
  signDisplay: "exceptZero",
});
const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {number} value */
export const number = (value) => figures.format(value).replace("-", "−");

/** @param {number} value */
export const signed = (value) => tenths.format(value).replace("-", "−");

/** @param {number} share from 0 to 1 */
export const percent = (share) => `${Math.round(share * 100)}%`;

/** @param {string} iso */
export const dateAndTime = (iso) => dates.format(new Date(iso));

/** A recording's own date is not known. @param {{started: string, mode: string}} session */
export const dated = ({ started, mode }, write = dateAndTime) =>
  `${["replay", "analyze"].includes(mode) ? "Analysed " : ""}${write(started)}`;

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {string} text */
export const sentence = (text) => `${capitalised(text.replace(/\.$/, ""))}.`;

/** A reason that was stored during a session, as it reads after the end. @param {string} reason */
export const withoutYet = (reason) => reason.replace(/ yet\b/, "");

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
