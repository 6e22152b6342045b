// @ts-check
// Words each time relative to now, or in the reader's own zone.

/**
 * @param {number} seconds
 * @returns {string} its two largest units, such as "3m 20s"
 */
function span(seconds) {
  const [days, hours, minutes] = [Math.floor(seconds / 86400), Math.floor(seconds / 3600) % 24, Math.floor(seconds / 60) % 60];
  if (days) return `${days}d ${hours}h`;
  if (hours) return `${hours}h ${minutes}m`;
  return minutes ? `${minutes}m ${seconds % 60}s` : `${seconds}s`;
}

const clock = new Intl.DateTimeFormat(undefined, {
  weekday: "short", month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", timeZoneName: "short",
});

/**
 * @param {Date} at
 * @param {string | undefined} shows the way to word it that the server has asked for
 */
function word(at, shows) {
  const ahead = at.getTime() > Date.now();
  const seconds = Math.floor(Math.abs(at.getTime() - Date.now()) / 1000);
  const rough = seconds < 3600 ? span(seconds).split(" ")[0] : span(seconds);
  switch (shows) {
    case "clock":
      return clock.format(at);
    case "span":
      return span(seconds);
    case "earliest":
      return ahead ? `in ${span(seconds)} at the earliest` : "as soon as it is tried again";
    default:
      return ahead ? `in ${rough}` : seconds < 60 ? "just now" : `${rough} ago`;
  }
}

export function showTimes() {
  for (const time of document.querySelectorAll("time")) {
    const at = new Date(time.dateTime);
    const text = word(at, time.dataset.shows);
    if (time.textContent !== text) [time.textContent, time.title] = [text, at.toLocaleString()];
  }
}
