"""HTML to text, for editors and exports that mix HTML with text that only looks like it.

An HTML parser reads `a<b and c>d` as a tag and drops it. Here a tag needs a known name,
and a value for each attribute.
"""

import hashlib
import html
import re
import textwrap
import unicodedata
from collections import Counter, defaultdict

from eshkol_common.text import STRIKE, UNDERLINE

_BLOCK = re.compile(
    "address|article|blockquote|br|caption|center|d[dlt]|div|figcaption|figure|h[1-6r]|li|[ou]l"
    "|p|pre|section|table|tr"
)
_HIDDEN = frozenset({"script", "style", "head", "xml", "annotation"})
_INLINE = re.compile(
    "a|abbr|audio|b|bd[io]|big|body|cite|code|col|colgroup|del|em|font|html|i|iframe|img|ins|kbd"
    "|label|link|mark|meta|s|small|source|span|strike|strong|su[bp]|tbody|t[dht]|tfoot|thead|u"
    "|embed|object|picture|track"
    "|video|wbr|math|semantics|m[ino]|mrow|mspace|mstyle|mtext|mfenced|mfrac|msqrt|mroot|msu[bp]"
    "|msubsup|mtable|mt[dr]|mover|munder"
    "|[a-z0-9]+:[a-z0-9]+"  # Word pastes tags such as <o:p>
)
_ATTRIBUTE = r"""([\w:-]++)\s*+=\s*+("[^"<]*+"|'[^'<]*+'|"[^"]{0,5000}+"|[^\s<>]++)"""
_BARE = "nowrap|noshade|controls|allowfullscreen|autoplay|loop|muted|download|alt|hidden"
_FLAG = rf"(?:{_BARE}|data-[\w-]++)(?!\s*=)"
_TAG = re.compile(
    rf"<(?P<close>/?)(?P<name>[a-z][a-z0-9:]*+)(?P<rest>(?:\s++(?:{_FLAG}|{_ATTRIBUTE}))*+)\s*+/?>"
    r"|<!\[[^<>]*+>|<!doctype[^<>]*+>",
    re.IGNORECASE,
)
_ENTITY = re.compile(r"&(?:#\d{1,7}|#x[0-9a-f]{1,6}|\w{2,31});", re.IGNORECASE)
# Formulas keep their structure: 1/2 and 12 are different answers.
_OPENS = {"sup": "^", "td": " ", "th": " ", "mtd": " ", "msqrt": "√(", "mfenced": "("}
_CLOSES = {"msqrt": ")", "mfenced": ")", "mfrac": ")", "msup": ")", "mroot": ")"}
_OPENS |= {"mfrac": "frac(", "msup": "pow(", "mroot": "root("}
_SPACED = frozenset({"mi", "mn", "mo"})
_DECORATION = re.compile(r"text-decoration(?:-line)?\s*+:([^;\"']*+)", re.IGNORECASE)
# What an editor's button for indenting leaves.
_MARGIN = re.compile(r"(?:margin|padding)-(?:left|right): ?(\d{1,3})px", re.IGNORECASE)
_PIXELS_TO_A_SPACE = 10
_SOURCE_LAYOUT = re.compile(r"\A[ \t\r]*+\n[ \t\r\n]*+")
_MEDIA = frozenset({"audio", "video", "iframe", "embed", "object"})
# Where Canvas, Moodle, Blackboard, Brightspace and the forms keep uploads, or any file's name.
UPLOAD = re.compile(
    r"/files/\d|(?:plugin|draft)file\.php|@@PLUGINFILE@@|bbcswebdav|/d2l/.{0,60}file"
    r"|(?:drive|docs)\.google\.com/|\.sharepoint\.com/|1drv\.ms/"
    r"|\w\.(?:pdf|docx?|odt|rtf|pages|pptx?|xlsx?|zip|png|jpe?g|gif|bmp|svg|webp|heic|tiff?"
    r"|mp[34]|m4a|wav|ogg|webm|mov|txt|csv|py|java|ipynb|sb3|rar|7z|od[sp])\b",
    re.IGNORECASE,
)


def html_to_text(cell: str) -> str:
    return read_html(cell)[0]


def read_html(cell: str) -> tuple[str, bool]:
    """The text, and whether it came with a picture or a file. If so, the text is never blank."""
    cell = _without_comments(cell)
    tags = [tag for tag in _TAG.finditer(cell) if _is_known((tag["name"] or "html").lower())]
    if not tags:
        return _unescape(cell), False
    page = _Page()
    position, hidden, attached = 0, "", False
    for tag in tags:
        name, closing = (tag["name"] or "").lower(), bool(tag["close"])
        if not hidden:
            page.write(cell[position : tag.start()])
        position = tag.end()
        if hidden:
            hidden = "" if closing and name == hidden else hidden
        elif name in _HIDDEN and not closing and not tag[0].endswith("/>"):
            hidden = name
        else:
            page.follow(name, tag["rest"] or "", closing)
            if not closing and (placeholder := _placeholder(name, tag["rest"])):
                page.add(placeholder)
                attached = True
            else:
                page.add(" " if name in _SPACED else (_CLOSES if closing else _OPENS).get(name, ""))
    page.write(cell[position:])  # even after a <script> that never ends
    return page.text(), attached


class _Page:
    """The text so far, with its indentation and the lines drawn under or through it."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._parts: list[str] = []  # of the present block
        self._margin = ""
        self._open: defaultdict[str, list[str]] = defaultdict(list)  # by tag, what each one draws
        self._drawn: Counter[str] = Counter()

    def follow(self, name: str, attributes: str, closing: bool) -> None:
        if _BLOCK.fullmatch(name):
            self._end_block(is_break=name == "br")
            if name != "br":
                margin = _MARGIN.search(attributes)
                self._margin = " " * (int(margin[1]) // _PIXELS_TO_A_SPACE) if margin else ""
        if not closing:
            style = "".join(_DECORATION.findall(attributes)).lower()
            drawn = UNDERLINE * (name in ("u", "ins") or "underline" in style)
            drawn += STRIKE * (name in ("s", "strike", "del") or "line-through" in style)
            self._open[name].append(drawn)
            self._drawn.update(drawn)
        elif self._open[name]:
            self._drawn.subtract(self._open[name].pop())

    def write(self, text: str) -> None:
        if not self._parts and not self._open["pre"]:
            text = _SOURCE_LAYOUT.sub("", text)
        text = _unescape(text)
        if drawn := "".join(line for line in (STRIKE, UNDERLINE) if self._drawn[line]):
            kinds = [unicodedata.category(letter)[0] for letter in text + " "]
            text = "".join(
                letter + drawn * (kinds[at] not in "CZ" and kinds[at + 1] != "M")
                for at, letter in enumerate(text)
            )
        self.add(text)

    def add(self, text: str) -> None:
        if text:
            self._parts.append(text)

    def text(self) -> str:
        self._end_block()
        return textwrap.dedent("\n".join(self._lines)).strip("\n")

    def _end_block(self, is_break: bool = False) -> None:
        lines = "".join(self._parts).splitlines()
        self._parts = []
        if self._open["pre"]:
            self._lines += [line.rstrip() for line in lines or [""] * is_break]
            return
        for line in filter(str.strip, lines):
            indentation = line[: -len(line.lstrip())]
            # One space is what a tag or a placeholder leaves behind.
            self._lines.append(
                self._margin + indentation * (indentation != " ") + " ".join(line.split())
            )


def _is_known(name: str) -> bool:
    return name in _HIDDEN or bool(_BLOCK.fullmatch(name) or _INLINE.fullmatch(name))


def _without_comments(cell: str) -> str:
    parts, position = [], 0
    while (start := cell.find("<!--", position)) >= 0 and (end := cell.find("-->", start)) >= 0:
        parts.append(cell[position:start])
        position = end + 3
    return "".join(parts) + cell[position:]


def _unescape(text: str) -> str:
    # Only with the semicolon: `x&notes` is not `x¬es`.
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text).replace("\xa0", " ")


def _placeholder(tag: str, attributes: str) -> str:
    """A picture is not a blank answer, and two pictures are not the same answer."""
    if tag not in ("img", "a", *_MEDIA):
        return ""
    values = {name.lower(): text.strip("\"'") for name, text in re.findall(_ATTRIBUTE, attributes)}
    address = values.get("src") or values.get("href") or values.get("data", "")
    if tag == "a" and not UPLOAD.search(address):
        return ""
    code = hashlib.sha256(address.partition("?")[0].encode()).hexdigest()[:6]
    kind = "image" if tag == "img" else "file"
    return f" [{kind} {code} {_unescape(values.get('alt', ''))}".rstrip() + "] "
