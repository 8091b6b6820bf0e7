// A course server's first page: signing in, one's courses, and a lead's view of one of them.

import { call } from "../api.js";
import { closeDialogs } from "../dialog.js";
import { button, h, redraw } from "../dom.js";
import { complain } from "../messages.js";
import { link } from "../parts.js";
import { language, setLanguage, t } from "../words.js";
import { courseView } from "./course.js";
import { joinView, leave, signInView } from "./entering.js";
import { homeView } from "./home.js";

const [top, main] = ["top", "view"].map(
  (id) => /** @type {HTMLElement} */ (document.getElementById(id)),
);

async function draw() {
  /** @type {import("./home.js").Home} */
  const home = await call("home");
  const query = new URLSearchParams(location.hash.slice(1));
  const course = home.courses?.find(({ id, role }) => id === query.get("course") && role === "lead");
  const view =
    location.pathname === "/join"
      ? await joinView(home, location.hash.slice(1), show)
      : !home.person
        ? signInView(home)
        : course
          ? await courseView(course, show)
          : homeView(home);
  const failed = query.get("failed");
  const known = ["dead_link", "not_invited", "already_in_course", "account_in_use"];
  const cause = failed && t(`courses.failed.${known.includes(failed) ? failed : "institution"}`);
  redraw(top, header(home));
  redraw(main, h("div.stack.narrow", {}, cause && h("p.notice", { role: "alert" }, cause), view));
  document.title = `${main.querySelector("h1")?.textContent} · ${t("eshkol")}`;
}

/** @param {import("./home.js").Home} home */
function header({ person }) {
  const other = language() === "he" ? "en" : "he";
  const icon = new URL("../icon.svg", import.meta.url);
  const translate = () => setLanguage(other).then(show);
  return [
    link([h("img", { src: icon, alt: "", width: 26, height: 26 }), t("eshkol")], "/#", "a.brand"),
    h("span.grow"),
    person && button(t("courses.leave"), () => leave(show), "button.plain", { id: "leave" }),
    button(t("otherLanguage"), translate, "button.plain", { id: "language", lang: other }),
  ];
}

const show = () => draw().catch(complain);

await setLanguage();
addEventListener("hashchange", () => (closeDialogs(), show()));
await show();
