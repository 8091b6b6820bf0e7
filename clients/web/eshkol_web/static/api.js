// Calls the server. This file's own address holds the token or the exam, as do the calls.

import { language, t } from "./words.js";

const CALLS = new URL("api/", import.meta.url);
const IS_COURSE = /^\/(home|exams)\//.test(CALLS.pathname);

/** `words` say it in the page's language. */
export class Refusal extends Error {
  constructor({ code, words, fields = {} }) {
    super(code);
    Object.assign(this, { code, words, fields });
  }
}

export async function call(path, message = {}) {
  const address = new URL(path, CALLS);
  address.searchParams.set("language", language());
  const body = message instanceof Blob ? message : JSON.stringify(message);
  let reply, content;
  try {
    reply = await fetch(address, { method: "POST", body });
    content = await reply.json();
  } catch {
    const alone = reply?.status === 403 ? t("restarted") : t("unreachable");
    const words = IS_COURSE ? t("courses.unreachable") : alone;
    throw new Refusal({ code: "no_reply", words });
  }
  if (!reply.ok) throw new Refusal(content);
  return content;
}
