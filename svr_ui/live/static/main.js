// The live plot on a Streamlit page: its line to the server, and keeping it and the page in step.
import { load } from "./dom.js";
import { Line } from "./line.js";
import { LivePlot } from "./live_plot.js";
import { remember, startAgain } from "./tab.js";

const SETTLED_MS = 300;
const beside = (name) => new URL(name, import.meta.url).href;
let ready;

export async function mount(parent, { token, view, styles }) {
  ready ??= Promise.all([
    load("script", { src: beside("plotly.min.js") }).then(() => window.Plotly), // Streamlit may replace the global
    ...styles.map((name) => load("link", { rel: "stylesheet", href: beside(name) })),
  ]);
  const [Plotly] = await ready;
  return new PagePlot(parent, view, Plotly, (listener) => new Line(token, view, listener));
}

class PagePlot extends LivePlot {
  /** Streamlit has rerun the page. */
  follow(page, rerun) {
    const changed = this.page && page.version !== this.page.version && page.version !== this.version;
    this.root.classList.toggle("followed", Boolean(page.follow));
    // A section that has just opened lies below the window.
    if (page.follow && this.page && !this.page.follow) document.querySelector(".st-key-section")?.scrollIntoView({ block: "center" });
    Object.assign(this, { page, rerun });
    if (page.token !== this.line.token) return startAgain();
    if (changed) this.line.send("refresh", "unless stopped", { continuous: true });
    document.body.classList.remove("live-plot-ahead");
    if (!changed) this.keepPageInStep();
    this.restyle(); // the theme may have changed
  }

  show(message) {
    super.show(message);
    if (message.controls) remember(message, () => this.root.isConnected);
    this.version = message.version;
    if (message.rerun) this.rerun();
    else this.keepPageInStep();
  }

  /** Parts of the page outside this component are veiled until a rerun has caught them up. */
  keepPageInStep() {
    const behind = Boolean(this.page?.follow && this.version) && this.version !== this.page.version;
    document.body.classList.toggle("live-plot-ahead", behind);
    if (behind && this.awaited === this.version) return;
    clearTimeout(this.catchingUp);
    this.awaited = behind && this.version;
    if (behind) this.catchingUp = setTimeout(() => this.rerun(), SETTLED_MS);
  }

  closeIfRemoved() {
    if (this.root.isConnected) return;
    this.line.close();
    this.remove();
    clearTimeout(this.catchingUp);
    document.body.classList.remove("live-plot-ahead");
  }
}
