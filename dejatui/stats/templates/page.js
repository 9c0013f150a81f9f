"use strict";
// Recorded text reaches the document only as text nodes.

const DAY = 86400000;
const PAGE = 200;
const MOST_SHARES = 6;
const FACETS = ["agent", "project", "machine"];

const byId = (id) => document.getElementById(id);
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const dateOf = (day) => new Date(day * DAY);
const isoOf = (day) => dateOf(day).toISOString().slice(0, 10);
const yearOf = (day) => dateOf(day).getUTCFullYear();
const weekdayOf = (day) => (dateOf(day).getUTCDay() + 6) % 7;
const whole = new Intl.NumberFormat("en").format;
const compact = new Intl.NumberFormat("en", { notation: "compact" }).format;
const plural = (number, noun) => noun + (number === 1 ? "" : "s");
const counted = (number, noun) => `${whole(number)} ${plural(number, noun)}`;
const sum = (items, measure) => items.reduce((total, item) => total + measure(item), 0);

function dateLabel(options) {
  const format = new Intl.DateTimeFormat("en", { ...options, timeZone: "UTC" });
  return (day) => format.format(dateOf(day));
}
const monthLabel = dateLabel({ month: "short" });
const dayLabel = dateLabel({ weekday: "short", month: "short", day: "numeric", year: "numeric" });

const data = JSON.parse(byId("data").textContent);
const sessions = data.sessions.map(([title, agent, project, machine, tokens, days, subagent]) => ({
  title, tokens, days, subagent,
  folded: fold(title),
  agent: data.names[agent],
  project: data.names[project],
  machine: data.names[machine],
}));
// A session has an entry for each day on which it was active.
const entries = sessions
  .flatMap((session) => session.days.map(([day, messages]) => ({ session, day, messages })))
  .sort((one, other) => other.day - one.day);
const years = [...new Set(entries.map((entry) => yearOf(entry.day)))];
const hasMachines = new Set(sessions.map((session) => session.machine)).size > 1;

// With no year chosen, the calendar ends at the latest day.
const view = { year: null, entries: [], days: new Map(), shown: 0 };

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function button(className, onClick, ...children) {
  const made = element("button", className, ...children);
  made.addEventListener("click", () => {
    onClick();
    draw();
  });
  return made;
}

function totalsByDay(some) {
  const days = new Map();
  for (const { session, day, messages } of some) {
    if (!days.has(day)) days.set(day, { sessions: 0, messages: 0 });
    days.get(day).sessions += !session.subagent;
    days.get(day).messages += messages;
  }
  return days;
}

const totalsLabel = (totals) => `${counted(totals.sessions, "session")}, ${counted(totals.messages, "message")}`;

function dayIn(id, otherwise) {
  const time = byId(id).valueAsNumber;
  return Number.isNaN(time) ? otherwise : time / DAY;
}

function draw() {
  const words = fold(byId("words").value).split(/\s+/).filter(Boolean);
  const wanted = FACETS.map((facet) => [facet, byId(facet).value]).filter(([, value]) => value);
  const matching = entries.filter(
    ({ session }) =>
      wanted.every(([facet, value]) => session[facet] === value) &&
      words.every((word) => session.folded.includes(word)),
  );
  const from = dayIn("from", -Infinity);
  const to = dayIn("to", Infinity);
  view.entries = matching.filter(({ day }) => from <= day && day <= to);
  view.days = totalsByDay(view.entries);
  view.shown = 0;

  const chosen = [...new Set(view.entries.map((entry) => entry.session))];
  drawFigures(chosen);
  drawYears();
  drawCalendar(totalsByDay(matching), from === to ? from : null);
  drawShares("agent", chosen);
  drawShares("project", chosen);
  const nothing = sessions.length ? "No session matches these filters." : "There are no sessions yet.";
  byId("timeline").replaceChildren(view.entries.length ? "" : element("p", "muted", nothing));
  extendTimeline();
}

function drawFigures(chosen) {
  const figures = [
    [sum(chosen, (session) => !session.subagent), "session", whole],
    [sum(view.entries, (entry) => entry.messages), "message", whole],
    [sum(chosen, (session) => session.tokens), "token", compact, " in these sessions"],
    [new Set(chosen.map((session) => session.agent)).size, "agent", whole],
    [view.days.size, "active day", whole],
  ];
  byId("figures").replaceChildren(
    ...figures.map(([number, noun, format, rest = ""]) =>
      element("div", "", element("dt", "", plural(number, noun) + rest), element("dd", "", format(number))),
    ),
  );
}

function drawYears() {
  const choices = (years.length > 1 ? [null, ...years] : []).map((year) => {
    const choice = button("", () => (view.year = year), String(year ?? "Latest"));
    choice.setAttribute("aria-pressed", year === view.year);
    return choice;
  });
  byId("years").replaceChildren(...choices);
}

function drawCalendar(days, picked) {
  const latest = entries.length ? entries[0].day : Math.floor(Date.now() / DAY);
  const last = view.year ? Math.min(Date.UTC(view.year, 11, 31) / DAY, latest) : latest;
  const first = view.year ? Date.UTC(view.year, 0, 1) / DAY : last - weekdayOf(last) - 53 * 7;
  const ranking = [...days.values()].map((totals) => totals.messages).sort((one, other) => one - other);
  const cells = [];
  const place = (cell, row, column) => {
    cell.style.gridArea = `${row} / ${column}`;
    cells.push(cell);
  };
  ["Mon", "Wed", "Fri", "Sun"].forEach((name, index) => place(element("span", "", name), 2 + 2 * index, 1));
  for (let day = first; day <= last; day++) {
    const column = 2 + Math.floor((day - first + weekdayOf(first)) / 7);
    const opensMonth = weekdayOf(day) === 0 && dateOf(day).getUTCDate() <= 7;
    if (opensMonth && column < 55) place(element("span", "", monthLabel(day)), 1, column);
    place(dayCell(day, days.get(day), ranking, day === picked), 2 + weekdayOf(day), column);
  }
  byId("calendar").replaceChildren(...cells);
}

function dayCell(day, totals, ranking, isPicked) {
  if (!totals) return element("span", "day");
  const level = Math.ceil((4 * (ranking.lastIndexOf(totals.messages) + 1)) / ranking.length);
  const pick = () => (byId("from").value = byId("to").value = isPicked ? "" : isoOf(day));
  const cell = button(`day level${level}`, pick);
  cell.title = `${dayLabel(day)}: ${totalsLabel(totals)}`;
  cell.setAttribute("aria-pressed", isPicked);
  return cell;
}

function drawShares(facet, chosen) {
  const counts = new Map();
  for (const session of chosen) {
    if (!session.subagent) counts.set(session[facet], (counts.get(session[facet]) ?? 0) + 1);
  }
  const ranked = [...counts].sort((one, other) => other[1] - one[1]);
  const rows = ranked.slice(0, MOST_SHARES).map(([name, count]) => {
    const bar = element("span", "bar");
    bar.style.width = `${(100 * count) / ranked[0][1]}%`;
    const pick = () => (byId(facet).value = byId(facet).value === name ? "" : name);
    return button("share", pick, element("span", "", name), bar, element("span", "number", whole(count)));
  });
  const rest = ranked.length - rows.length;
  byId(`${facet}-shares`).replaceChildren(...rows, rest ? element("div", "muted", `and ${whole(rest)} more`) : "");
}

function extendTimeline() {
  const stop = Math.min(view.shown + PAGE, view.entries.length);
  for (; view.shown < stop; view.shown++) {
    const { session, day, messages } = view.entries[view.shown];
    if (day !== view.entries[view.shown - 1]?.day) {
      const totals = element("span", "muted", totalsLabel(view.days.get(day)));
      byId("timeline").append(element("h3", "", dayLabel(day), totals));
    }
    const note = session.subagent ? " · subagent" : day > session.days[0][0] ? " · continued" : "";
    const cells = [
      element("span", "", element("bdi", "", session.title), element("span", "muted", note)),
      element("span", "muted", session.agent),
      element("span", "muted", session.project + (hasMachines ? ` · ${session.machine}` : "")),
      element("span", "muted number", counted(messages, "message")),
    ];
    byId("timeline").append(element("div", "session", ...cells));
  }
  const left = view.entries.length - view.shown;
  byId("more").hidden = !left;
  byId("more").textContent = `Show ${Math.min(left, PAGE)} more of ${whole(left)}`;
}

for (const facet of FACETS) {
  const names = [...new Set(sessions.map((session) => session[facet]))].sort(new Intl.Collator().compare);
  byId(facet).add(new Option("All", ""));
  for (const name of names) byId(facet).add(new Option(name, name));
}
byId("machine").parentElement.hidden = !hasMachines;
if (entries.length) byId("span").textContent = `${dayLabel(entries.at(-1).day)} to ${dayLabel(entries[0].day)}`;
byId("filters").addEventListener("input", draw);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
// The fields are cleared only after the event.
byId("filters").addEventListener("reset", () => setTimeout(draw));
byId("more").addEventListener("click", extendTimeline);
draw();
byId("scroller").scrollLeft = byId("scroller").scrollWidth;
