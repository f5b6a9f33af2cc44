// Finding, opening and recognising microphones, and asking for a call's sound.

// Each of these would falsify loudness or timbre.
const UNPROCESSED = { autoGainControl: false, noiseSuppression: false, echoCancellation: false };
/** Chrome's ids for whichever microphone the system prefers at the moment. */
const ALIASES = ["default", "communications"];

/** @type {Record<string, string>} */
const REFUSALS = {
  NotAllowedError: "The browser is blocking the microphone. Allow it beside the address bar.",
  NotFoundError: "No microphone was found. Plug one in and try again.",
  OverconstrainedError: "That microphone is not plugged in.",
  NotReadableError: "The microphone cannot be opened. Another program may be using it.",
};

/** Names and ids are withheld until the user has allowed the microphone once. */
export async function microphones() {
  const devices = (await navigator.mediaDevices?.enumerateDevices()) ?? [];
  return devices.filter((device) => device.kind === "audioinput" && device.label);
}

/** @param {MediaStream} stream */
export const track = (stream) => stream.getAudioTracks()[0];

/** @param {{deviceId?: string}} device */
const isAlias = ({ deviceId = "" }) => ALIASES.includes(deviceId);

/** A name that changes if the microphone may have. Chrome on Linux does not say which is the
 * default, and moves to another without a word when one is plugged in or out.
 * @param {MediaStream} stream */
export async function identify(stream) {
  if (!isAlias(track(stream).getSettings())) return track(stream).label;
  return (await microphones())
    .map(({ label }) => label)
    .sort()
    .join();
}

/** The default is opened under its own id where that is known, so that no other takes its place.
 * @param {string} device */
export async function microphone(device) {
  const stream = await request(device);
  const opened = track(stream).getSettings();
  const own = (await microphones()).find(
    (each) =>
      !isAlias(each) && each.groupId === opened.groupId && track(stream).label.includes(each.label),
  );
  if (!isAlias(opened) || !own) return stream;
  stop(stream);
  return request(own.deviceId);
}

/** @param {string} device */
async function request(device) {
  const deviceId = device ? { exact: device } : undefined;
  try {
    const audio = { ...UNPROCESSED, deviceId, channelCount: { ideal: 3 } };
    return await navigator.mediaDevices.getUserMedia({ audio });
  } catch (error) {
    const { name, message } = /** @type {Error} */ (error);
    throw new Error(REFUSALS[name] ?? `The microphone cannot be used: ${message}.`);
  }
}

export async function callSound() {
  const how = "In Chrome or Edge, choose the call's tab or the whole screen, and share its audio.";
  const wishes = { video: true, audio: UNPROCESSED, systemAudio: "include" };
  const stream = await navigator.mediaDevices.getDisplayMedia(wishes).catch(() => {
    throw new Error(`The call was not shared. ${how}`);
  });
  // Browsers will not share sound alone, but the picture need not be kept.
  for (const picture of stream.getVideoTracks()) picture.stop();
  if (!stream.getAudioTracks().length) throw new Error(`The call was shared without sound. ${how}`);
  return stream;
}

/** @param {MediaStream} stream */
export function stop(stream) {
  for (const each of stream.getTracks()) each.stop();
}
