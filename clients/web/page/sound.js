// The game's sounds, and a few built-in ones. A browser allows none until the player has touched the page.
import { art, fetchFile, named } from "./art.js";
import { lasting } from "./storage.js";

/** Each note is a wave, its first and last pitch, when it starts and how long it is. @type {Record<string, [OscillatorType, number, number, number, number][]>} */
const TUNES = {
  click: [["triangle", 700, 500, 0, 0.05]],
  coin: [["square", 988, 988, 0, 0.07], ["square", 1319, 1319, 0.07, 0.22]],
  hit: [["sawtooth", 260, 70, 0, 0.13]],
  boom: [["sawtooth", 130, 25, 0, 0.5], ["square", 75, 20, 0, 0.6]],
  win: [523, 659, 784, 1047].map((pitch, at) => ["triangle", pitch, pitch, at * 0.11, at === 3 ? 0.5 : 0.16]),
  lose: [392, 330, 262].map((pitch, at) => ["triangle", pitch, pitch * 0.96, at * 0.18, 0.3]),
};
/** One sound is not started again sooner, so that ten at once are no louder than one. */
const GAP_MS = 45;

export const sound = { isOn: lasting.get("sound") !== false };
/** @type {AudioContext | undefined} */
let context;
/** @type {Map<string, Promise<AudioBuffer | void>>} */
const buffers = new Map();
/** @type {Map<string, number>} */
const started = new Map();

/** @param {AudioContext} context @param {string} file */
function load(context, file) {
  const decode = async () => context.decodeAudioData(await (await fetchFile(file)).arrayBuffer());
  if (!buffers.has(file)) buffers.set(file, decode().catch((error) => console.warn(`The sound ${file} cannot be played`, error)));
  return buffers.get(file);
}

/** A phone stops the sound when it sleeps, and may want a touch to start it again. */
export function wakeSound() {
  if (!sound.isOn || (!context && navigator.userActivation?.hasBeenActive === false)) return;
  if (!context || context.state === "closed") context = new AudioContext();
  if (context.state !== "running") context.resume().catch(() => {});
  for (const file of Object.values(art.manifest.sounds)) load(context, file);
}
for (const event of ["pointerup", "touchend", "keydown"]) addEventListener(event, wakeSound, true);

/** @param {string} name */
export function play(name, volume = 1) {
  const [audio, file, now] = [context, named(art.manifest.sounds, name), performance.now()];
  if (!sound.isOn || audio?.state !== "running" || document.hidden || now - (started.get(name) ?? 0) < GAP_MS) return;
  started.set(name, now);
  const through = (/** @type {AudioNode} */ source, /** @type {number} */ gain) => {
    const node = new GainNode(audio, { gain });
    source.connect(node).connect(audio.destination);
    return node.gain;
  };
  if (file) {
    return void load(audio, file)?.then((buffer) => {
      if (!buffer || performance.now() - now > 500) return;
      const source = new AudioBufferSourceNode(audio, { buffer });
      through(source, 0.7 * volume);
      source.start();
    });
  }
  for (const [type, frequency, last, delay, length] of named(TUNES, name) ?? []) {
    const [wave, start] = [new OscillatorNode(audio, { type, frequency }), audio.currentTime + delay];
    wave.frequency.setValueAtTime(frequency, start).exponentialRampToValueAtTime(last, start + length);
    through(wave, 0).setValueAtTime(0.12 * volume, start).exponentialRampToValueAtTime(0.001, start + length);
    wave.start(start);
    wave.stop(start + length);
  }
}
