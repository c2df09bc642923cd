// The socket to the engine. Every other module speaks through `send` and listens through `on`.

/** @import { Action, Command, Replies, View } from "./protocol.js" */

const socket = new WebSocket(new URL("socket", location.href).href.replace("http", "ws"));
socket.binaryType = "arraybuffer";

const replies = new EventTarget();

/** @type {View} */
const view = { window: null, signalsRedraws: false };

/** @param {string} type @param {unknown} detail */
function announce(type, detail) {
  replies.dispatchEvent(new CustomEvent(type, { detail }));
}

socket.addEventListener("message", ({ data }) => {
  if (data instanceof ArrayBuffer) return announce("pixels", new Uint8Array(data));
  const reply = JSON.parse(data);
  announce(reply.type, reply);
  // The next frame is asked for only when the browser is about to paint this one.
  if (reply.type === "frame") requestAnimationFrame(() => send({ type: "ready" }));
});
socket.addEventListener("close", () => announce("closed", {}));

/**
 * @template {keyof Replies} Type
 * @param {Type} type
 * @param {(reply: Replies[Type]) => void} listener
 */
export function on(type, listener) {
  replies.addEventListener(type, (event) => listener(/** @type {CustomEvent} */ (event).detail));
}

/** @param {Command} command */
export function send(command) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(command));
}

/** @param {Action} action */
export function act(action) {
  send({ type: "machine", action });
}

/** Tells the engine what is on show. @param {Partial<View>} change */
export function look(change) {
  send({ type: "view", view: Object.assign(view, change) });
}
