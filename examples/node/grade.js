// Marks a question in rounds, grades it, and prints the scores that an LTI tool could send back.
//   node grade.js TARGET [CLASS.json]      with ESHKOL_KEY and ESHKOL_CA, if the server needs them

import { readFileSync } from "node:fs";

import { connect } from "./eshkol.js";

const BUDGET = 6;
const ROUND = 3;

const [target = "localhost:50052", file = new URL("class.json", import.meta.url)] =
  process.argv.slice(2);
const { prompt, scale, answers } = JSON.parse(readFileSync(file, "utf8"));
const eshkol = connect(target, { key: process.env.ESHKOL_KEY, caFile: process.env.ESHKOL_CA });

// An LMS would show the answer to the teacher here.
const askTeacher = (id) => answers.find((answer) => answer.id === id).reference;

// The servers keep nothing: the LMS stores these marks, and sends them with every call.
const marks = [];
const question = { prompt, scale, marks, answers: answers.map(({ id, text }) => ({ id, text })) };

try {
  while (marks.length < BUDGET) {
    const count = Math.min(ROUND, BUDGET - marks.length);
    const { suggestions } = await eshkol.call("SuggestAnswers", { question, count });
    if (suggestions.length === 0) break;
    for (const { answerId, purpose } of suggestions) {
      marks.push({ answerId, purpose, order: marks.length, score: askTeacher(answerId) });
    }
  }
  const graded = await eshkol.call("GradeAnswers", { question });

  // A prediction waits for the teacher's consent: some LMSs show even a pending score at once.
  const certain = ["SOURCE_TEACHER", "SOURCE_DUPLICATE", "SOURCE_BLANK"];
  const isSettled = (answer) => certain.includes(answer.source) && !answer.needsReview;
  const scores = graded.answers.filter(isSettled).map((answer) => ({
    userId: answer.id,
    scoreGiven: answer.score,
    scoreMaximum: Math.max(...scale),
    comment: answer.feedback,
    timestamp: new Date().toISOString(),
    activityProgress: "Completed",
    gradingProgress: "FullyGraded",
  }));
  const toConfirm = graded.answers
    .filter((answer) => !isSettled(answer))
    .map(({ id, score, confidence, needsReview }) => ({ id, score, confidence, needsReview }));
  const { expectedAgreement } = graded;
  console.log(JSON.stringify({ scores, toConfirm, expectedAgreement }, null, 2));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  eshkol.close();
}
