// Coming in, by a link or through the institution, and leaving.

import { call } from "../api.js";
import { confirm } from "../dialog.js";
import { button, checkbox, h, ticked } from "../dom.js";
import { complain, explain } from "../messages.js";
import { link } from "../parts.js";
import { isolated, t } from "../words.js";

/** @typedef {import("./home.js").Home} Home */

/** @param {string} token of a link, or none */
const institution = (token) =>
  button(
    t("courses.institution"),
    () => call("institution", { token }).then(({ address }) => location.assign(address), complain),
    "button.primary",
    { id: "institution" },
  );

/** @param {Home} home */
export const signInView = ({ hasInstitution }) =>
  h(
    "div.panel.stack",
    {},
    h("h1", {}, t("courses.signIn")),
    hasInstitution && h("div", {}, institution("")),
    h("p", {}, t(hasInstitution ? "courses.signIn.first" : "courses.signIn.link")),
  );

/**
 * Nothing is used up until she presses a button, since a mail scanner may open the link too.
 * @param {Home} home
 * @param {string} token
 * @param {() => unknown} again draws the page anew
 */
export async function joinView({ person, hasInstitution }, token, again) {
  let invited;
  try {
    invited = await call("link/look", { token });
  } catch (error) {
    const onward = h("div", {}, link(t(person ? "courses.yours" : "courses.signIn"), "/#"));
    return h("div.panel.stack", {}, h("h1", {}, t("courses.signIn")), explain(error), onward);
  }
  const join = () => call("link/use", { token }).then(() => location.replace("/#"), complain);
  const names = { name: isolated(invited.name), course: isolated(invited.course) };
  const isOffered = hasInstitution && !person;
  const label = t(isOffered ? "courses.join.without" : "courses.join");
  const another = () => call("leave").then(again, complain);
  return h(
    "div.panel.stack",
    {},
    h("h1", {}, t("courses.welcome", names)),
    h("p", {}, t(`courses.invited.${invited.course ? invited.role : "operator"}`, names)),
    person && h("p.notice", {}, t("courses.present", { name: isolated(person.name) })),
    isOffered && h("p.quiet", {}, t("courses.institution.help")),
    h(
      "div.row",
      {},
      isOffered && institution(token),
      button(label, join, isOffered ? "button" : "button.primary", { id: "join" }),
      person && button(t("courses.notMe"), another, "button", { id: "not-me" }),
    ),
  );
}

/** @param {() => unknown} again */
export async function leave(again) {
  const everywhere = checkbox(false, { id: "everywhere" });
  const told = [h("p", {}, t("courses.leave.help")), ticked(everywhere, t("courses.everywhere"))];
  if (!(await confirm(t("courses.leave"), told, t("courses.leave")))) return;
  sessionStorage.clear(); // it has her drafts
  await call("leave", { everywhere: everywhere.checked }).then(again, complain);
}
