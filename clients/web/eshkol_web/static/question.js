// One question: its answers, the saved work on it, and its latest grades. It holds no names.

import { call } from "./api.js";
import { Remote, state } from "./state.js";

export class Question {
  #loading;
  dealt = new Map(); // the grades that came with its latest card

  constructor(key) {
    this.key = key;
    this.grading = new Remote("grades", () => ({ question: key }));
  }

  accept({ marks, comments, ...saved }) {
    if (!saved.stamp) return this; // it has not changed
    const scheme = JSON.stringify([saved.scale, saved.rubric]);
    if (scheme !== this.scheme) {
      this.dealt.clear();
      this.grading.value = undefined; // its scores would mean something else
    }
    Object.assign(this, saved, { scheme });
    this.marks = new Map(marks.map((mark) => [mark.index, mark]));
    this.comments = new Map(comments);
    return this;
  }

  ask(path, message) {
    return call(path, { download: state.download, question: this.key, ...message });
  }

  /** Fetch the answers, once. */
  async load() {
    if (this.answers) return this;
    const fixed = await (this.#loading ??= this.ask("answers")).finally(() => {
      this.#loading = undefined;
    });
    const twins = Map.groupBy(fixed.answers.keys(), (index) => fixed.answers[index].twin);
    return Object.assign(this, fixed, { twins });
  }

  get grades() {
    return this.grading.value;
  }

  /** One answer's grades: the card's own, until the whole question's have caught up. */
  graded = (index) =>
    (!this.grading.isFresh && this.dealt.get(index)) || this.grades?.answers[index];
  link = (view, query = {}) => `#${view}?${new URLSearchParams({ question: this.key, ...query })}`;
  isBlank = (index) => this.answers[index].twin < 0;
  /** The answers that are equal to this one, itself included. */
  equals = (index) => this.twins.get(this.answers[index].twin);
  label = (item) => this.rubric.find(({ name }) => name === item)?.label ?? item;

  /** An earlier class's score may be off the scale. */
  shade = (score) => this.shades.at(this.scale.findIndex((level) => level >= score - 1e-6));

  /** The score and its source. Grades lag behind the marks, and a spot check is kept blind. */
  scoreOf(index) {
    const [mark, graded] = [this.marks.get(index), this.graded(index)];
    if (mark && !mark.unknown.length) return { ...mark, source: "teacher" };
    const isHidden = this.spotChecks.some((drawn) => this.equals(drawn) === this.equals(index));
    return graded && graded.source !== "teacher" && !isHidden ? graded : null;
  }
}
