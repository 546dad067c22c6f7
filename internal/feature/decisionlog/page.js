"use strict";

// The page is whole without this script, which only hides, shows and scrolls to entries.
//
// The address's fragment says what is shown: a place, as in #D8, or a filter, as in
// #q=redis&standing=1. So a link to an entry lifts the filter, and Back restores it.

const [filters, words, channel, standing, sources, count, clear, missing, contents] =
  ["filters", "words", "channel", "standing", "sources", "count", "clear", "missing", "contents"]
    .map((id) => document.getElementById(id));
const all = (selector) => [...document.querySelectorAll(selector)];

const entryID = /^[cdfgpt]\d+$/i;
const months = "January February March April May June July August September October November December".split(" ");

// Letters that do not decompose into a plain one and an accent.
const plainLetters = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", ς: "σ" };
const fold = (text) =>
  text.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f\ufe0f]/g, "").replace(/[ßæœøłđıς]/g, (letter) => plainLetters[letter]);

// In scripts that have no spaces, any character may start a word.
const unspaced = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/gu;
const word = /[\p{L}\p{N}\p{M}]+(?:\+\+|#(?![\p{L}\p{N}]))?|\p{Extended_Pictographic}/gu;

// terms splits a text at its spaces, and each part into words: "We’re in" is [["we", "re"], ["in"]].
const terms = (text) =>
  fold(text).replaceAll("ʼ", "'").split(/\s+/).map((part) => part.replace(unspaced, " $& ").match(word)).filter(Boolean);

// searchable returns the words of some elements, each between spaces. A month is spelled
// out, and "e-mail" is there both as "e mail" and as "email".
function searchable(elements) {
  const text = elements.map((element) => element.textContent).join(" ")
    .replace(/(\d) ([A-Z][a-z]{2})(?= \d{4})/g, (date, day, short) => `${day} ${months.find((name) => name.startsWith(short)) ?? short}`);
  const found = terms(text);
  return ` ${found.flat().join(" ")} ${found.filter((term) => term.length > 1).map((term) => term.join("")).join(" ")} `;
}

// patterns returns, for each term of a query, the strings of which a searchable text must have one.
// A word matches from its start. An id matches whole, as does a number that other words follow.
const patterns = (query) =>
  terms(query).map((term, i, { length }) => {
    const last = term.at(-1);
    const end = entryID.test(last) || (/^\d+$/.test(last) && i < length - 1) ? " " : "";
    return [` ${term.join(" ")}${end}`, ` ${term.join("")}${end}`];
  });

const entries = all("article").map((element) => ({ element, details: element.querySelector("details") }));

// find says where an entry has all the wanted words: on its "face", only with its "sources", or "nowhere".
function find(entry, wanted) {
  if (wanted.length === 0) return "face";
  entry.face ??= searchable([...entry.element.querySelectorAll(".card > :not(details)")]);
  entry.whole ??= entry.face + searchable([entry.details.querySelector("ul")]);
  const hasAll = (text) => wanted.every((forms) => forms.some((form) => text.includes(form)));
  if (hasAll(entry.face)) return "face";
  return hasAll(entry.whole) ? "sources" : "nowhere";
}

function applyFilter() {
  const wanted = patterns(words.value);
  for (const entry of entries) {
    const { element, details } = entry;
    const place = find(entry, wanted);
    element.hidden = place === "nowhere" ||
      (channel.value !== "" && element.dataset.channel !== channel.value) ||
      (standing.checked && !element.classList.contains("standing"));
    // Sources that the reader opened or closed stay so, until the filter's need for them changes.
    const needsSources = sources.checked || place === "sources";
    if (needsSources !== Boolean(entry.needsSources)) details.open = entry.needsSources = needsSources;
  }
  for (const task of all("[data-entry]")) task.hidden = document.getElementById(task.dataset.entry).hidden;
  for (const group of all("section, .owner")) group.hidden = !group.querySelector(":is(article, [data-entry]):not([hidden])");
  describeFilter(wanted.length > 0);
}

// describeFilter names the filter in words, since its controls are not printed.
function describeFilter(hasWords) {
  const name = [
    hasWords && `“${words.value.trim()}”`,
    channel.value && `in ${channel.selectedOptions[0].text}`,
    standing.checked && "standing only",
  ].filter(Boolean).join(", ");
  const shown = entries.filter(({ element }) => !element.hidden).length;
  if (name === "") count.textContent = "";
  else if (shown === 0) count.textContent = `Nothing matches: ${name}.`;
  else count.textContent = `Showing ${shown} of ${entries.length}: ${name}.`;
  clear.hidden = name === "";
  if (contents) contents.hidden = name !== "";
  missing.textContent = "";
}

function writeAddress() {
  const values = { q: words.value.trim(), channel: channel.value, standing: standing.checked && 1, sources: sources.checked && 1 };
  const fragment = String(new URLSearchParams(Object.entries(values).filter(([, value]) => value)));
  try {
    history.replaceState(null, "", location.href.split("#")[0] + (fragment && `#${fragment}`));
  } catch {
    // A sandboxed preview may refuse. The filter works all the same.
  }
}

function readAddress() {
  const fragment = location.hash.slice(1);
  const id = entryID.test(fragment) ? fragment.toUpperCase() : fragment;
  if (id !== fragment) return location.replace(`#${id}`);

  const place = document.getElementById(id);
  const values = new URLSearchParams(place ? "" : fragment);
  const channelID = values.get("channel") ?? "";
  const hasChannel = [...channel.options].some((option) => option.value === channelID);
  words.value = values.get("q") ?? "";
  channel.value = hasChannel ? channelID : "";
  standing.checked = values.has("standing");
  if (!place) sources.checked = values.has("sources");
  applyFilter();

  if (place) {
    place.scrollIntoView();
    if (place.tabIndex < 0) place.tabIndex = -1; // which lets it take the focus, so that Tab goes on from there
    place.focus({ preventScroll: true });
  } else if (entryID.test(id)) {
    sayMissing(`${id} is not in this log. It may be newer than the page, deleted, or in a channel that was not exported.`);
  } else if (!hasChannel) {
    sayMissing("The channel that this link names is not in this log.");
  }
}

function sayMissing(notice) {
  missing.textContent = notice;
  scrollTo(0, 0);
}

function onFilterChanged(event) {
  applyFilter();
  writeAddress();
  // The results start under the bar, which follows the header.
  const top = document.querySelector("header").getBoundingClientRect().bottom;
  if (top < 0 && event.target !== sources) scrollBy(0, top);
}

filters.hidden = entries.length === 0;
filters.addEventListener("input", onFilterChanged);
clear.addEventListener("click", (event) => {
  words.value = channel.value = "";
  standing.checked = false;
  onFilterChanged(event);
  words.focus();
});
// This fires for a link within the page too, and before the browser scrolls.
addEventListener("popstate", readAddress);
readAddress();
