// The line to the server. Inputs queue in order behind the request in flight; in a brisk drag, one more goes ahead.
import { parse } from "./decoding.js";
import { greeting, keep, startAgain } from "./tab.js";

const UNKNOWN_VISITOR = 4001;
const RETRY_MS = 1000;
const BRISK_MS = 80; // for a reply. After a slower one, a request sent ahead would leave the picture far behind the pointer
let wasKnown = false; // or starting again would never end

export class Line {
  seq = 0;
  answered = 0;
  takeovers = 0; // presses of a button or menu, which may set a slider and so end its sweep
  queue = [];
  closed = false;

  constructor(token, view, listener) {
    Object.assign(this, { token, view, ...listener });
    this.connect();
  }

  connect() {
    const socket = new WebSocket(new URL("socket", import.meta.url).href.replace(/^http/, "ws"));
    this.socket = Object.assign(socket, { binaryType: "arraybuffer" });
    socket.onopen = () => {
      socket.send(JSON.stringify({ ...greeting(this.token), view: this.view }));
      this.answered = this.seq;
      this.working = this.isBrisk = false;
      this.send("refresh");
    };
    socket.onmessage = ({ data }) => {
      const message = parse(data);
      wasKnown = true;
      if (message.news) return keep(message.news);
      if ("fuller" in message) return this.onFuller(message.fuller);
      if (message.seq > this.answered) {
        this.isBrisk = performance.now() - this.waitingSince < BRISK_MS;
        [this.answered, this.waitingSince] = [message.seq, performance.now()];
      }
      this.working = Boolean(message.working ?? message.frame?.working);
      this.flush(); // before painting, so that the server works on the next frame meanwhile
      this.onMessage(message);
    };
    socket.onclose = ({ code }) => {
      if (this.closed) return;
      if (code === UNKNOWN_VISITOR && wasKnown) return startAgain();
      this.onBreak();
      setTimeout(() => this.closed || this.connect(), RETRY_MS);
    };
  }

  /** A `continuous` input replaces one of its kind that is still queued. A `patient` one lets long work finish. */
  send(name, value = null, { continuous = false, patient = false } = {}) {
    const last = this.queue.at(-1);
    if (continuous && last?.name === name && last.value?.stroke === value?.stroke) this.queue.pop();
    this.queue.push({ name, value, continuous, patient });
    this.takeovers += name !== "refresh" && !patient && (value === null || typeof value === "string");
    this.onInput();
    this.flush();
  }

  flush() {
    const due = this.queue.some(({ patient }) => !(patient && this.working));
    const mayGoAhead = this.isBrisk && this.seq - this.answered === 1 && this.queue.every(({ continuous }) => continuous);
    if ((this.waiting && !mayGoAhead) || !due || this.socket.readyState !== WebSocket.OPEN) return;
    if (!this.waiting) this.waitingSince = performance.now();
    this.socket.send(JSON.stringify({ seq: ++this.seq, actions: this.queue.splice(0).map(({ name, value }) => [name, value]) }));
  }

  /** The plot's figure with all the points that a download should have, or null. */
  fuller(plot) {
    this.onFuller?.(null);
    return new Promise((done) => {
      this.onFuller = done;
      this.send("fuller", plot);
    });
  }

  /** Whether the server's value for this control is the user's latest. */
  isCurrent(name) {
    return !this.waiting && this.queue.every((input) => input.patient && input.name !== name);
  }

  get waiting() {
    return this.answered < this.seq;
  }

  get idle() {
    return !this.waiting && !this.queue.length;
  }

  close() {
    this.closed = true;
    this.socket.close();
  }
}
