// What the browser tab itself keeps: the address, and the way back to a visitor's work after a reload.
const TOKEN = "svr-explorer-visitor";
let unsaved = false;
let writing = 0;

addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

/** Note this session's token, and return the one that the tab had before it. */
export function swapToken(token) {
  try {
    const previous = sessionStorage.getItem(TOKEN);
    sessionStorage.setItem(TOKEN, token);
    return previous;
  } catch {
    return null; // storage is blocked: the warning before a reload still stands
  }
}

export function remember(message, isOnPage) {
  const urgent = unsaved !== message.unsaved;
  unsaved = message.unsaved;
  const write = () => isOnPage() && history.replaceState(history.state, "", `?${message.link}`);
  clearTimeout(writing);
  // Browsers ration changes of address, so a drag writes only its last.
  if (urgent || !location.search) write();
  else writing = setTimeout(write, 150);
}
