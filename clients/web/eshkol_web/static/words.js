// The interface's language. What the reports say too is worded in their folder.

const LANGUAGES = ["en", "he"];
const FOLDERS = ["report/words", "words", "words/results", "words/team", "words/courses", "words/lms"];
const numbers = new Intl.NumberFormat("en", { maximumFractionDigits: 3 });
const percents = new Intl.NumberFormat("en", { style: "percent" });
let words = {};

export const language = () => document.documentElement.lang;

export async function setLanguage(chosen) {
  if (chosen) localStorage.setItem("language", chosen);
  const wishes = [localStorage.getItem("language"), ...navigator.languages, "en"];
  const code = wishes.map((wish) => wish?.slice(0, 2)).find((wish) => LANGUAGES.includes(wish));
  const load = async (path) => (await fetch(new URL(path, import.meta.url))).json();
  const lists = await Promise.all(FOLDERS.map((folder) => load(`${folder}/${code}.json`)));
  words = Object.assign({}, ...lists);
  Object.assign(document.documentElement, { lang: code, dir: code === "he" ? "rtl" : "ltr" });
}

/** Keeps its own direction inside a sentence. */
export const isolated = (value) => `\u2068${value}\u2069`;
export const number = (value) => (value < 0 ? isolated : String)(numbers.format(value));
export const percent = (share) => (share == null ? "–" : percents.format(share));
export const likely = ({ low, high }) => t("likely", { low: percent(low), high: percent(high) });
export const listed = (items) => new Intl.ListFormat(language()).format(items.map(isolated));
export const knows = (key) => key in words;

/** Forms follow the language's own, such as one, two and other. The last serves the rest. */
function plural(forms, n) {
  const rules = new Intl.PluralRules(language());
  const own = rules.resolvedOptions().pluralCategories;
  const named = ["zero", "one", "two", "few", "many"].filter((name) => own.includes(name));
  return forms.slice(0, -1)[named.indexOf(rules.select(n))] ?? forms.at(-1);
}

/** An entry is a text, or a list of them, from which `n` picks. */
export function t(key, values = {}) {
  const entry = words[key];
  const template = typeof entry === "string" ? entry : plural(entry, values.n);
  const spell = (value) => (typeof value === "number" ? number(value) : value);
  return template.replace(/\{(\w+)\}/g, (_, name) => spell(values[name]));
}

/** For searching: without case, accents, vowel points or direction marks. */
export const fold = (value) =>
  value
    .normalize("NFKD")
    .replace(/[\p{M}\p{Cf}]/gu, "")
    .toLowerCase();
