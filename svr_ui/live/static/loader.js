// Streamlit sends this file inline with every page, so it only fetches the rest.
export default function ({ parentElement, data, setTriggerValue }) {
  // The address at load time: it shows the app's sub-path, whatever page the visitor is on by now.
  const home = performance.getEntriesByType("navigation")[0].name;
  parentElement.livePlot ??= import(new URL("live/main.js", home)).then((live) => live.mount(parentElement, data));
  const mounted = parentElement.livePlot;
  mounted.then((plot) => plot.follow(data, () => setTriggerValue("rerun", Date.now())));
  return () => setTimeout(() => mounted.then((plot) => plot.closeIfRemoved()));
}
